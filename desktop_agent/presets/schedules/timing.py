"""When a schedule is due. Times are those on the wall, so 08:00 stays 08:00 in summer."""

import calendar
from datetime import date, datetime, time, timedelta
from typing import Annotated, assert_never

from msgspec import Meta, Struct

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
LAST_DAY = 31


class Daily(Struct, frozen=True, tag="daily"):
    at: time


class Weekly(Struct, frozen=True, tag="weekly"):
    at: time
    # Monday is 0.
    weekday: Annotated[int, Meta(ge=0, le=6)]


class Monthly(Struct, frozen=True, tag="monthly"):
    at: time
    # A month that is too short uses its last day.
    day: Annotated[int, Meta(ge=1, le=LAST_DAY)]


class OnArrival(Struct, frozen=True, tag="on arrival"):
    pattern: str = "*"


Timed = Daily | Weekly | Monthly
When = Timed | OnArrival


def describe(when: When) -> str:
    match when:
        case Daily():
            return f"Daily {when.at:%H:%M}"
        case Weekly():
            return f"{WEEKDAYS[when.weekday]}s {when.at:%H:%M}"
        case Monthly():
            return f"Monthly on the {day_name(when.day)}, {when.at:%H:%M}"
        case OnArrival():
            return "When files arrive" if when.pattern == "*" else f"When {when.pattern} arrives"
        case _:
            assert_never(when)


def day_name(day: int) -> str:
    if day == LAST_DAY:
        return "last day"
    return f"{day}{'th' if 11 <= day <= 13 else {1: 'st', 2: 'nd', 3: 'rd'}.get(day % 10, 'th')}"


def times_due(when: Timed, after: datetime, until: datetime) -> list[datetime]:
    days = (after.date() + timedelta(n) for n in range((until.date() - after.date()).days + 1))
    moments = (datetime.combine(day, when.at) for day in days if _falls_on(when, day))
    return [moment for moment in moments if after < moment <= until]


def next_due(when: Timed, now: datetime) -> datetime:
    return times_due(when, now, now + timedelta(LAST_DAY + 1))[0]


def moment_name(moment: datetime) -> str:
    return f"{WEEKDAYS[moment.weekday()]} {moment:%Y-%m-%d %H:%M}"


def _falls_on(when: Timed, day: date) -> bool:
    if isinstance(when, Weekly):
        return day.weekday() == when.weekday
    if isinstance(when, Monthly):
        return day.day == min(when.day, calendar.monthrange(day.year, day.month)[1])
    return True
