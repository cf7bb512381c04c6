from datetime import datetime, time

import pytest

from desktop_agent.presets.schedules.timing import Daily, Monthly, Weekly, describe, next_due

EIGHT = time(8)


@pytest.mark.parametrize(
    ("when", "now", "due", "words"),
    [
        (Daily(EIGHT), "2025-12-31 07:59", "2025-12-31 08:00", "Daily 08:00"),
        (Daily(EIGHT), "2025-12-31 08:00", "2026-01-01 08:00", "Daily 08:00"),
        (Weekly(EIGHT, 0), "2025-03-03 09:00", "2025-03-10 08:00", "Mondays 08:00"),
        (Monthly(EIGHT, 1), "2025-01-01 08:01", "2025-02-01 08:00", "Monthly on the 1st, 08:00"),
        (Monthly(EIGHT, 12), "2025-01-01 08:00", "2025-01-12 08:00", "Monthly on the 12th, 08:00"),
        (Monthly(EIGHT, 30), "2024-01-30 09:00", "2024-02-29 08:00", "Monthly on the 30th, 08:00"),
        (
            Monthly(EIGHT, 31),
            "2025-02-28 09:00",
            "2025-03-31 08:00",
            "Monthly on the last day, 08:00",
        ),
    ],
)
def test_a_schedule_is_due_when_it_says(when, now, due, words):
    assert next_due(when, datetime.fromisoformat(now)) == datetime.fromisoformat(due)
    assert describe(when) == words
