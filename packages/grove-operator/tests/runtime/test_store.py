import pytest

from grove_operator.runtime.store import Record, Store


class Pod(Record, frozen=True, kw_only=True):
    owner: str | None = None


def pod(name, version, *, uid=None, **fields):
    return Pod(namespace="ns", name=name, uid=uid or name, version=version, **fields)


def relist(store, records, version):
    store.begin_list()
    store.end_list(records, version)


@pytest.fixture
def store():
    return Store({"owner": lambda record: record.owner})


@pytest.fixture
def changes(store):
    changes = []
    store.on_change = lambda old, new: changes.append((old and old.version, new and new.version))
    return changes


def test_an_index_follows_its_records(store):
    relist(store, [pod("a", 1, owner="x"), pod("b", 2, owner="x"), pod("c", 3)], 3)
    store.changed(pod("a", 4, owner="y"))
    assert list(store.find("owner", "x")) == [pod("b", 2, owner="x")]
    assert list(store.find("owner", "y")) == [pod("a", 4, owner="y")]
    store.removed(pod("b", 5, owner="x"))
    assert not store.find("owner", "x")
    assert not store.find("owner", None)
    assert len(store) == 2


def test_a_summary_is_computed_again_only_when_its_records_change(store):
    computed = []

    def count(records):
        computed.append(len(records))
        return len(records)

    store.changed(pod("a", 1, owner="x"))
    assert store.derive("owner", "x", count) == 1
    store.changed(pod("b", 2, owner="y"))
    assert store.derive("owner", "x", count) == 1
    store.changed(pod("b", 3, owner="x"))
    assert store.derive("owner", "x", count) == 2
    store.removed(pod("a", 4, owner="x"))
    assert store.derive("owner", "x", count) == 1
    assert store.derive("owner", "y", count) == 0
    assert computed == [1, 2, 1, 0]


def test_a_lasting_summary_is_computed_again_only_when_records_come_or_go(store):
    computed = []

    def living(records):
        computed.append(sorted(record.name for record in records if not record.terminating))

    for record in (
        pod("a", 1, owner="x"),
        pod("a", 2, owner="x"),
        pod("b", 3, owner="x"),
        pod("b", 4, owner="x", terminating=True),
        pod("b", 5, owner="x", uid="successor"),
        pod("a", 6, owner="y"),
    ):
        store.changed(record)
        store.derive("owner", "x", living, lasting=True)
    assert computed == [["a"], ["a", "b"], ["a"], ["a", "b"], ["b"]]


def test_a_list_reports_only_differences(store, changes):
    relist(store, [pod("same", 1), pod("changed", 2), pod("gone", 3)], 3)
    changes.clear()
    relist(store, [pod("same", 1), pod("changed", 4), pod("new", 5)], 6)
    assert changes == [(3, None), (2, 4), (None, 5)]


def test_a_reply_outranks_older_events_and_its_own_event_changes_nothing(store, changes):
    store.wrote(pod("a", 3))
    store.changed(pod("a", 2))
    store.changed(pod("a", 3))
    assert changes == [(None, 3)]


def test_a_late_reply_does_not_revive_a_deleted_object(store):
    store.changed(pod("a", 1))
    store.removed(pod("a", 2))
    store.wrote(pod("a", 1))
    assert store.get("ns", "a") is None


def test_a_reply_behind_a_bookmark_is_ignored(store):
    store.bookmark(5)
    store.wrote(pod("a", 4))
    assert store.get("ns", "a") is None


def test_a_late_deletion_spares_the_successor_of_that_name(store):
    store.changed(pod("a", 1, uid="first"))
    store.wrote(pod("a", 3, uid="second"))
    store.removed(pod("a", 2, uid="first"))
    assert store.get("ns", "a").uid == "second"


def test_what_we_deleted_reads_as_terminating_until_it_is_removed(store):
    store.changed(pod("a", 1))
    store.deleted(pod("a", 1))
    assert store.get("ns", "a").terminating
    store.changed(pod("a", 2))
    assert store.get("ns", "a").terminating
    store.removed(pod("a", 3))
    store.changed(pod("a", 4, uid="second"))
    assert not store.get("ns", "a").terminating


def test_our_delete_does_not_touch_the_successor_of_that_name(store):
    store.changed(pod("a", 3, uid="second"))
    store.deleted(pod("a", 1, uid="first"))
    assert not store.get("ns", "a").terminating


def test_writes_made_during_a_list_survive_it(store):
    relist(store, [pod("patched", 1), pod("deleted", 2)], 2)
    store.begin_list()
    store.wrote(pod("created", 4))
    store.wrote(pod("patched", 5))
    store.deleted(pod("deleted", 2))
    store.end_list([pod("patched", 1), pod("deleted", 2)], 3)
    assert set(store) == {pod("created", 4), pod("patched", 5), pod("deleted", 2, terminating=True)}


def test_a_list_that_is_newer_than_a_write_overrules_it(store):
    store.begin_list()
    store.wrote(pod("a", 1))
    store.end_list([], 2)
    assert len(store) == 0


def test_a_list_may_go_back_in_time(store):
    relist(store, [pod("a", 90), pod("b", 91)], 100)
    store.deleted(pod("a", 90))
    relist(store, [pod("a", 5)], 10)
    store.wrote(pod("c", 11))
    assert set(store) == {pod("a", 5), pod("c", 11)}


def test_a_read_is_kept_although_the_watch_has_passed_it(store):
    store.bookmark(5)
    store.read(pod("unlabelled", 1))
    assert store.get("ns", "unlabelled") == pod("unlabelled", 1)


def test_a_missing_object_goes_at_once_if_the_watch_has_passed_it(store):
    store.changed(pod("a", 1))
    store.missing(store.get("ns", "a"))
    assert store.get("ns", "a") is None


def test_a_missing_object_is_terminating_while_its_creation_may_still_be_reported(store):
    store.wrote(pod("a", 1))
    store.missing(store.get("ns", "a"))
    store.changed(pod("a", 1))
    assert store.get("ns", "a").terminating


def test_a_read_during_a_list_does_not_keep_a_record_from_before_a_restore(store):
    relist(store, [pod("a", 90)], 90)
    store.begin_list()
    store.read(pod("a", 6))
    store.end_list([pod("a", 5)], 5)
    assert store.get("ns", "a") == pod("a", 5)


def test_an_object_that_the_watch_does_not_select_can_be_forgotten(store):
    store.read(unselected := pod("a", 9))
    store.forget(unselected)
    assert store.get("ns", "a") is None


def test_a_reply_corrects_what_a_watch_has_pruned(store):
    store.changed(pod("a", 4))
    store.wrote(pod("a", 4, owner="x"))
    assert store.get("ns", "a").owner == "x"
