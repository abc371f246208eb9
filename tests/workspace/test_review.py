"""Which questions review asks, and what an answer changes."""

import pytest

from leadline import (
    DomainMatch,
    ForbiddenError,
    Level,
    NotFoundError,
    Privilege,
    SeenFinding,
    SettingsError,
    Status,
)
from tests.support.review import add_erp, add_table, domain, key, link, parents


def asked(workspace, **only):
    return [question.text for question in workspace.review.questions(**only)]


def test_only_what_is_uncertain_and_matters_is_asked_the_weightiest_first(erp):
    assert asked(erp) == [
        "Does this column hold salary?",
        "Do these 2 columns refer to staff?",
        "Does this column refer to staff?",
        "Is id the primary key of this dataset?",
    ]
    assert [item.dataset for item in erp.review.questions()[1].items] == ["erp/orders", "erp/bills"]
    assert erp.browse.overview().to_review == 4


def test_a_link_to_personal_data_comes_before_a_like_link_to_none(erp):
    found = [link("notes", "a", "clients", 0.6), link("notes", "b", "people", 0.6)]
    add_table(erp, "people", 9, "id", findings=[domain("people", "id", "national_id", 1.0)])
    add_table(erp, "notes", 9, "a", "b", findings=found)

    texts = asked(erp)

    people, clients = (f"Does this column refer to {name}?" for name in ("people", "clients"))
    assert texts.index(people) < texts.index(clients)


def test_one_answer_settles_a_question_as_one_version_and_undo_opens_it_again(shared, data):
    erp = add_erp(shared, data)
    before, curation = asked(erp), erp.curation()

    version = curation.decide("accept", erp.review.questions()[1].items)
    assert len(asked(erp)) == 3 and len(erp.review.decided_in(version)) == 2

    curation.undo_version(version)
    assert asked(erp) == before


def test_an_owner_is_asked_about_their_tables_and_columns(erp):
    erp.curation().describe("bills", owner="Finance")
    erp.curation().describe("staff", "pay", owner="finance")
    erp.curation().describe("bills", "id", owner="IT")

    assert asked(erp, owner="FINANCE") == [
        "Does this column hold salary?",
        "Does this column refer to staff?",
    ]
    with pytest.raises(NotFoundError, match="Did you mean"):
        asked(erp, owner="Finanse")


def test_any_finding_is_replaced_where_it_stands(erp, cli):
    cli("reject", "orders", "made_by", "--refers-to", "staff", "--instead", "clients (CODE)")
    cli("reject", "staff", "pay", "--domain", "salary", "--instead", "currency")
    said = cli("reject", "bills", "id", "--primary-key", "--instead", "id, line").out

    assert parents(erp, "orders", "made_by") == {"erp/staff": "rejected", "erp/clients": "accepted"}
    assert [d.name for d in erp.dataset("staff").all(DomainMatch, "pay")] == ["currency"]
    assert erp.dataset("bills").primary_key == ("id", "line")
    assert said.splitlines() == [
        "Rejected primary key for erp/bills (id).",
        "Accepted primary key for erp/bills (id, line).",
    ]
    assert b"salary" not in erp.export()


def test_a_replacement_that_cannot_be_rejects_nothing(erp):
    curation = erp.curation()
    wrong = {"nowhere": "no dataset", "staff": "as it stands", " ": "Say what"}

    for instead, said in wrong.items():
        with pytest.raises((SettingsError, NotFoundError), match=said):
            curation.replace(link("orders", "made_by", "staff", 0.8), instead)
    with pytest.raises(SettingsError, match="9,000 rows have 3 values"):
        curation.replace(key("orders", "id"), "status")
    assert curation.decisions() == []


def test_replacing_a_sensitive_domain_needs_the_right_to_see_it(erp):
    erp.accounts.add_user("bo")
    erp.accounts.grant("bo", {"*": Level.METADATA}, [Privilege.CURATE])

    with pytest.raises(ForbiddenError):
        erp.for_user("bo").curation().replace(domain("staff", "pay", "salary", 0.7), "currency")
    assert erp.curation().decisions() == []


def test_assigning_a_parent_rejects_the_one_that_a_scan_suggested(erp):
    curation = erp.curation()

    curation.accept(curation.relationship("orders", ["made_by"], "clients"))

    assert parents(erp, "orders", "made_by") == {"erp/staff": "rejected", "erp/clients": "accepted"}
    assert parents(erp, "orders", "buyer") == {"erp/staff": "proposed"}


def test_rejecting_a_unique_key_rejects_no_primary_key_that_nobody_proposed(erp):
    curation = erp.curation()

    curation.reject(curation.key("orders", ["guid"]))

    assert [(each.kind, each.columns) for each in curation.decisions()] == [
        ("unique_key", ("guid",))
    ]


def test_what_was_seen_as_open_overrules_no_newer_decision(erp):
    seen = [SeenFinding.of(item, item.status) for item in erp.review.questions()[1].items]
    erp.curation("ana").decide("reject", seen[1:])

    with pytest.raises(SettingsError, match="rejected by ana"):
        erp.curation("bo").decide("accept", seen)
    assert parents(erp, "orders", "made_by") == {"erp/staff": Status.INFERRED}

    erp.curation("bo").decide("reject", seen)
    assert sorted(each.decided.by for each in erp.curation().decisions()) == ["ana", "bo"]


def test_a_new_key_whose_values_repeat_must_be_meant_as_broken(erp):
    curation = erp.curation()
    key = curation.key("orders", ["status"], primary=True)

    with pytest.raises(SettingsError, match="9,000 rows have 3 values"):
        curation.accept(key)
    assert erp.dataset("orders").primary_key == ("id",)

    curation.accept(key, broken=True)
    curation.accept(key)
    assert erp.dataset("orders").primary_key == ("status",)


def test_undoing_a_version_takes_the_rights_that_its_parts_would(erp):
    curation = erp.curation()
    with curation.together() as batch:
        curation.accept(curation.domain("orders", ["status"], "sensitive_data"))
    for name, level in (("steward", Level.METADATA), ("stranger", Level.NONE)):
        erp.accounts.add_user(name)
        erp.accounts.grant(name, {"erp": level}, [Privilege.CURATE])

    with pytest.raises(ForbiddenError, match="view-sensitive"):
        erp.for_user("steward").curation().undo_version(batch.version)
    with pytest.raises(NotFoundError):
        erp.for_user("stranger").curation().undo_version(batch.version)
    assert erp.dataset("orders").is_sensitive("status")
