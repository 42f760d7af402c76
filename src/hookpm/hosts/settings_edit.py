"""Adds, updates and removes hookpm's entries in a settings file that belongs to the user.

Each entry's command holds a tag, `hookpm:<checksum>[:<note>...]`. The checksum tells a hand edit
from hookpm's own earlier output. The notes let an uninstall restore the original bytes without a
stored copy. An uninstall removes each list, object and file that it leaves empty, unless a note
says that it was already there and empty.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from hookpm.hosts.json_edit import Text
from hookpm.hosts.json_text import JsonPath
from hookpm_runtime.checksums import LABEL, is_same, notes_of, tagged

_HAD_LIST, _HAD_HOOKS, _HAD_OBJECT, _HAD_BLANK = "had-list", "had-hooks", "had-object", "had-blank"
_ADDED_VERSION, _ADDED_SWITCH, _ADDED_SECTION = "added-version", "added-switch", "added-section"

Handler = Mapping[str, Any]  # Its "matcher" is a copy of its group's, which the checksum covers.
Slot = tuple[str, str]  # An event's key, and the id of the step if the entry is for that one only.


class OwnEntry(NamedTuple):
    path: JsonPath
    notes: frozenset[str]
    is_edited: bool
    slot: Slot


def find(settings: Any) -> Iterator[OwnEntry]:
    for path, handler in _handlers(settings):
        if (notes := notes_of(handler)) is not None:
            group = settings["hooks"][path[1]][path[2]]
            is_intact = is_same(handler, tagged(handler, notes))
            is_edited = _matcher(group) != _matcher(handler) or not is_intact
            step_id = str(handler.get(LABEL, "")).partition(" ")[0]
            yield OwnEntry(path, notes, is_edited, (str(path[1]), step_id))


def other_entries(settings: Any) -> list[tuple[JsonPath, Handler]]:
    """Return the entries that are not hookpm's, each with its path."""
    return [(p, entry) for p, entry in _handlers(settings) if notes_of(entry) is None]


def update(
    text: str | None,
    wanted: Mapping[Slot, Handler],
    *,
    grouped: bool,
    version: int | None,
    switch: JsonPath = (),
) -> str | None:
    """Return the file with hookpm's entries for the wanted events only. None means no file.

    Entries keep their positions and new ones go last, because Codex ties approval to position.
    `switch` is a section and a key in it. With entries, the key becomes true unless it is set.
    """
    notes: set[str] = set()
    if text is None:
        text = "{}\n"
    elif not text.strip():
        text, notes = "{}" + text, {_HAD_BLANK}
    elif Text(text).value.keys() <= ({"version"} if version else set()):
        notes = {_HAD_OBJECT}
    document = Text(text)
    found = list(find(document.value))
    notes.update(note for entry in found for note in entry.notes - {_HAD_LIST})
    if document.value.get("hooks") == {}:
        notes.add(_HAD_HOOKS)
    if version and wanted and "version" not in document.value:
        document = document.append((), version, "version")
        notes.add(_ADDED_VERSION)
    if switch and wanted:
        document = _add_switch(document, switch, notes)

    kept = {entry.slot: entry for entry in reversed(found) if entry.slot in wanted}
    for slot, handler in wanted.items():
        if slot in kept:
            document = _update(
                document, kept[slot], handler, notes & {_ADDED_SWITCH, _ADDED_SECTION}
            )
        else:
            document = _add(document, slot[0], handler, notes, grouped)
    for entry in reversed(found):
        if entry is not kept.get(entry.slot):
            document = _remove(document, entry.path, entry.notes)
    if wanted or not found:
        return document.text

    if _ADDED_VERSION in notes and "version" in document.value:
        document = document.remove(("version",))
    if switch and _ADDED_SWITCH in notes:
        document = _remove_switch(document, switch, notes)
    if _HAD_BLANK in notes and not document.value:
        return document.text.removeprefix("{}")
    return None if document.text.strip() == "{}" and _HAD_OBJECT not in notes else document.text


def without(text: str, paths: Sequence[JsonPath]) -> str:
    """Return the file without some entries of the user's. The paths are in the file's order."""
    document = Text(text)
    for path in reversed(paths):
        document = _remove(document, path, frozenset())
    return document.text


def _handlers(settings: Any) -> Iterator[tuple[JsonPath, Handler]]:
    hooks = settings.get("hooks") if isinstance(settings, dict) else None
    if not isinstance(hooks, dict):
        return
    for event, items in hooks.items():
        for index, item in _objects(items):
            if "hooks" not in item:
                yield ("hooks", event, index), item
            for inner, handler in _objects(item.get("hooks")):
                yield ("hooks", event, index, "hooks", inner), handler


def _matcher(group: Handler) -> object:
    return None if group.get("matcher") in ("", "*") else group.get("matcher")


def _objects(items: object) -> list[tuple[int, dict[str, Any]]]:
    if not isinstance(items, list):
        return []
    return [(index, item) for index, item in enumerate(items) if isinstance(item, dict)]


def _add(document: Text, event: str, handler: Handler, notes: set[str], grouped: bool) -> Text:
    hooks = document.value.get("hooks")
    if hooks and hooks.get(event) == []:
        notes = notes | {_HAD_LIST}
    elif hooks:  # Whichever of the event's entries goes last must know that the list was there.
        notes = notes.union(*(e.notes for e in find(document.value) if e.slot[0] == event))
    handler = tagged(handler, notes)
    matcher = {"matcher": handler["matcher"]} if _matcher(handler) else {}
    item = {**matcher, "hooks": [handler]} if grouped else handler
    if hooks is None:
        return document.append((), {event: [item]}, "hooks")
    if event not in hooks:
        return document.append(("hooks",), [item], event)
    return document.append(("hooks", event), item)


def _update(document: Text, entry: OwnEntry, handler: Handler, notes: set[str]) -> Text:
    handler = tagged(handler, entry.notes | notes)
    if document.at(entry.path) != handler:
        document = document.replace(entry.path, handler)
    group, matcher = entry.path[:3], _matcher(handler)
    if _matcher(document.at(group)) != matcher:
        if "matcher" in document.at(group):
            document = document.remove((*group, "matcher"))
        if matcher:
            document = document.append(group, matcher, "matcher")
    return document


def _remove(document: Text, path: JsonPath, notes: frozenset[str]) -> Text:
    """Remove the handler, and each container that holds nothing else and was not there before."""
    if len(path) > 3 and len(document.at(path[:-1])) == 1:
        path = path[:3]
    for depth, note in ((3, _HAD_LIST), (2, _HAD_HOOKS)):
        if len(path) == depth and len(document.at(path[:-1])) == 1 and note not in notes:
            path = path[:-1]
    return document.remove(path)


def _add_switch(document: Text, switch: JsonPath, notes: set[str]) -> Text:
    section, key = map(str, switch)
    if section not in document.value:
        document = document.append((), {}, section)
        notes.add(_ADDED_SECTION)
    if key not in document.value[section]:
        document = document.append((section,), True, key)
        notes.add(_ADDED_SWITCH)
    return document


def _remove_switch(document: Text, switch: JsonPath, notes: set[str]) -> Text:
    section = document.value.get(switch[0])
    if not isinstance(section, dict) or section.get(switch[1]) is not True:
        return document
    return document.remove(switch[:1] if len(section) == 1 and _ADDED_SECTION in notes else switch)
