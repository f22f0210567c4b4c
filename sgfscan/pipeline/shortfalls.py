"""Saying why a scan cannot make a report whole, and what the user can do about it."""

from collections.abc import Mapping

from sgfscan.pipeline.contents import CLOSING_SHARD, Contents
from sgfscan.pipeline.ledger import Ledger, State
from sgfscan.storage.history import InputHistory
from sgfscan.storage.store import Store


def lacking_rows(store: Store, contents: Contents, ledger: Ledger, *states: State) -> str | None:
    """What is wrong, if a shard lacks rows that neither kept games nor files can give."""
    for number, shard in contents.shards.items():
        lacking = [] if shard.keeps_games or number == CLOSING_SHARD else contents.lacking(number)
        if lacking and (source := ledger.first_in(*states, shard=number)):
            part = contents.damaged.get(number, {}).get(lacking[0])
            fault = f"{store.name}/{part} is lost or damaged, and " if part else ""
            return (
                f"{fault}the {lacking[0]} table cannot be made for {source}: the report does "
                "not keep its games, and it cannot be read now. Bring it back and scan "
                "again, or drop it with --prune"
            )
    return None


def why_unfinished(
    store: Store,
    contents: Contents,
    ledger: Ledger,
    history: InputHistory,
    failures: Mapping[str, str],
) -> str | None:
    if shortfall := lacking_rows(store, contents, ledger, *State):
        return shortfall
    for parts in contents.damaged.values():
        return f"{store.name}/{min(parts.values())} is damaged. Scan again to mend it"
    stopped_in = (
        ledger.first_in(State.GONE_HALF_READ) if ledger.files[State.GONE_HALF_READ] else None
    )
    resumed = (source for source in failures if ledger.is_resumed(source))
    if name := stopped_in or next(resumed, None) or next(iter(history.unfinished()), None):
        return (
            f"an earlier scan stopped in {name}, which cannot be read now. Bring it back and "
            "scan again, or drop it with --prune"
        )
    return None


def unread(failures: Mapping[str, str]) -> str | None:
    if not failures:
        return None
    (source, cause), *others = failures.items()
    more = f" and {len(others):,} more" if others else ""
    return (
        f"{source}{more} could not be read: {cause}. Any rows from an "
        "earlier scan were kept, and the next scan tries again"
    )
