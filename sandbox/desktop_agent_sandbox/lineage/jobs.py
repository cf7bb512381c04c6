"""The host's questions about steps that have been run again with tracing on."""

import builtins
from collections.abc import Mapping
from functools import partial
from itertools import islice
from typing import Any

from desktop_agent_sandbox.lineage import outputs, sources
from desktop_agent_sandbox.lineage.account import Account
from desktop_agent_sandbox.lineage.found import Untraceable
from desktop_agent_sandbox.lineage.outputs import Ranges, Seen
from desktop_agent_sandbox.lineage.queries.results import tracing
from desktop_agent_sandbox.lineage.rewriting import TRACER
from desktop_agent_sandbox.lineage.tracer import Tracer
from desktop_agent_sandbox.protocol.frames import well_formed
from desktop_agent_sandbox.protocol.lineage import Lineage, Showing, Sighting, StoredCell
from desktop_agent_sandbox.sql.inspectors import inspectors
from desktop_agent_sandbox.tables.listeners import table_listeners

# Of one number in one step. Any more are only known to be there.
_MOST_FOLLOWED, _MOST_SIGHTINGS = 40, 2000
_LONGEST_LABEL = 500

_accounts: list[Account] = []


def start_tracing(namespace: Mapping[str, Any]) -> None:
    setattr(builtins, TRACER, Tracer())
    table_listeners.append(sources.table_was_read)
    inspectors.append(partial(tracing, namespace))


def find_number(ranges: Ranges, showings: list[Showing]) -> list[Sighting]:
    seen = list(islice(outputs.search(ranges, showings), _MOST_SIGHTINGS))
    # The latest come first, as answers quote those.
    return [
        _sighting(each if number < _MOST_FOLLOWED else each._replace(cell=None))
        for number, each in enumerate(reversed(seen))
    ]


def find_cell(stored: StoredCell) -> Sighting | None:
    seen = outputs.find_cell(stored)
    return _sighting(seen) if seen else None


def show_rows(number: int, most_rows: int, left_out_of: int | None) -> Lineage:
    account = _accounts[number]
    try:
        if left_out_of is None:
            return account.laid_out(most_rows)
        return account.left_out(left_out_of, most_rows)
    except Untraceable as error:
        return Lineage(reason=str(error))


def _sighting(seen: Seen) -> Sighting:
    key, reason = "", ""
    try:
        account = Account.of(seen)
        key = account.rows_key()
        _accounts.append(account)
    except Untraceable as error:
        reason = str(error)
    output, label = seen.output, well_formed(str(seen.label)[:_LONGEST_LABEL])
    place = len(_accounts) - 1, output.step, output.showing
    is_total = bool(seen.cell and seen.cell.cells.meaning.each is not None)
    return Sighting(*place, seen.value, label, key, reason, output.may_be_undrawn and not is_total)
