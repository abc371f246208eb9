"""Decides which datasets list people, and which relationships say whose a row is.

An order refers to a customer and to a clerk, and is only the customer's. Of the links that lead
from a table to people, the best one wins: that to the people who are served before that to users,
that before the one to staff, and a direct link before one through other tables. A link that does
not win is never silent, for the search counts its rows as references.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum, StrEnum

from leadline.arrays.identifiers import PHONE
from leadline.lake.suppression import IdentityColumns
from leadline.model import vocabulary as v
from leadline.model.datasets import ColumnType, DatasetKind
from leadline.model.findings import Status
from leadline.model.graph import Edge
from leadline.model.keys import Relationship, UniqueKey
from leadline.model.names import words
from leadline.model.reports import Report
from leadline.person.columns import SHORTEST_WORD, PersonalColumns, Standing, are_alike, is_among
from leadline.person.options import PersonOptions

_OF_A_BODY = ("birth_date", "gender", "national_id")
_POSSESSIONS = ("street_address", "credit_card", "iban", "bank_account")
_CREATING = frozenset(("by", "created", "creator"))
"""Whoever created a post is its author."""
_SURE = 0.9
_COMPLETE = 0.99


class Tie(StrEnum):
    """What a relationship means for the person whose row is its parent."""

    SAME = "the same person"
    OWNED = "theirs"
    HANDLED = "they handled these rows, or have a role in them"
    OTHER_PEOPLE = "these rows are other people"
    SHARED = "these rows are things that are nobody's own"
    OUTRANKED = "another link says whose these rows are"
    REPLIES = "these rows only follow on from theirs"
    IGNORED = "the settings say to ignore this link"


class Naming(IntEnum):
    """How well the columns of a link name the person at its end."""

    OTHER = 0
    QUALIFIED = 1
    """Such as `referred_user_id`."""
    PLAIN = 2


Claim = tuple[Standing, float, Naming]
"""How well a link says whose a row is: the standing of the people at its end, its nearness to
them, and its name."""


class Ownership:
    def __init__(self, reports: Iterable[Report], options: Mapping[str, PersonOptions]) -> None:
        self.datasets = {
            r.id: PersonalColumns(r, options.get(r.id, PersonOptions())) for r in reports
        }
        found = (
            link
            for outline in self.datasets.values()
            for link in (*outline.report.all(Relationship), *outline.report.proposed(Relationship))
            if link.parent in self.datasets
        )
        self.links: dict[Edge, Relationship] = {}
        self.doubtful: list[Relationship] = []
        """Those that are not followed until someone accepts them."""
        for link in found:
            if self._is_sure(link):
                self.links[Edge.of(link)] = link
            else:
                self.doubtful.append(link)
        self.up: dict[str, list[Edge]] = defaultdict(list)
        self.down: dict[str, list[Edge]] = defaultdict(list)
        for edge in self.links:
            self.up[edge.dataset].append(edge)
            self.down[edge.parent].append(edge)
        self.things = set(filter(self._is_thing, self.datasets))
        self.people = set(filter(self._lists_people, self.datasets))
        # A table whose key is the key of people, such as `party`, is those people too.
        self.people |= {
            edge.parent
            for edge in self.links
            if edge.dataset in self.people - self.things
            and edge.parent not in self.things
            and self._extends(edge)
            and not self.datasets[edge.parent].is_named(v.ENTRIES | v.CONTACT_DETAILS)
        }
        self.belongings: set[str] = set()
        self.ties = self._ties()

    def owners(self, dataset: str) -> list[Edge]:
        return [edge for edge in self.up[dataset] if self.ties[edge] is Tie.OWNED]

    def is_contact(self, dataset: str) -> bool:
        """Whether it holds people's own addresses and numbers, as an order's may not be."""
        outline = self.datasets[dataset]
        if not outline.slots or dataset in self.people or dataset in self.things:
            return False
        owners = self.owners(dataset)
        is_of_attributes = any(s.layout and s.layout.attribute_column for _, s in outline.slots)
        is_detail = outline.is_named(v.CONTACT_DETAILS) or is_of_attributes
        is_detail |= not outline.is_named(v.ENTRIES) and any(map(self._is_one_to_one, owners))
        return dataset in self.belongings or (
            is_detail and any(edge.parent in self.people for edge in owners)
        )

    def identity(self, dataset: str) -> IdentityColumns:
        """What a load needs, to tell a later row of an erased person by its own values."""
        outline = self.datasets[dataset]
        if dataset in self.things:
            return IdentityColumns()
        slots = [(kind, slot) for kind, slot in outline.slots if kind is not PHONE]
        # A household shares a phone, so it counts only where nothing else can.
        if not (slots or outline.names or dataset in self.belongings):
            slots = outline.slots
        owners = (name for edge in self.owners(dataset) for name in edge.columns)
        names = (slot.column for name in outline.names for slot in name)
        return IdentityColumns(
            tuple(slots),
            tuple(dict.fromkeys(owners)),
            tuple(dict.fromkeys(names)) if dataset in self.people else (),
        )

    # Datasets

    def _is_thing(self, dataset: str) -> bool:
        """`favourite_products` is none, for it refers to the products."""
        outline = self.datasets[dataset]
        if not outline.is_named(v.SHARED_THINGS):
            return False
        parents = [self.datasets[e.parent] for e in self.up[dataset] if e.parent != dataset]
        if any(
            all(any(are_alike(w, ours) or w == ours for ours in outline.words) for w in p.words)
            and are_alike(p.words[-1], outline.words[-1])
            for p in parents
        ):
            return False
        if outline.is_named(v.ENTRIES) and any(p.is_named_for_people for p in parents):
            return bool(self.down[dataset])  # Events that nobody attends are a log.
        is_of_people = any(is_among(word, v.SERVED | v.STAFF | v.USERS) for word in outline.words)
        return not is_of_people and not any(
            self._is_named_after(edge) and not self.datasets[edge.parent].is_named(v.SHARED_THINGS)
            for edge in self.up[dataset]
        )

    def _lists_people(self, dataset: str) -> bool:
        outline = self.datasets[dataset]
        if dataset in self.things or outline.report.dataset.kind is DatasetKind.VIEW:
            return False
        above = {
            edge: parent
            for edge in self.up[dataset]
            for parent in [self.datasets[edge.parent]]
            if edge.parent != dataset and parent.is_named_for_people and not self._is_handling(edge)
        }
        if not outline.is_named_for_people:
            if outline.is_named(v.ENTRIES) or any(map(self._is_named_after, above)):
                return False
            if not outline.names:
                has_logins = bool(outline.own("username") or outline.own("password"))
                return bool(outline.slots) and has_logins and not above
            if outline.is_named(v.CONTACT_DETAILS):
                return any(map(outline.own, _OF_A_BODY)) or not (above or self.down[dataset])
            # Such as `patient_name` beside `patient_id`, which only repeats the parent's.
            naming = [word for name in outline.names for slot in name for word in words(str(slot))]
            repeats = any(
                are_alike(word, each.words[-1]) for word in naming for each in above.values()
            )
            return not (repeats or (above and any(is_among(w, v.ENTRIES) for w in outline.words)))
        if outline.names or (outline.slots and not outline.is_named(v.CONTACT_DETAILS)):
            return True
        # `project_members` only points at people. `employees`, beside `persons`, has its own rows.
        if any(self._is_named_after(e) and e not in above for e in self.up[dataset]):
            return False
        return all(
            self._extends(edge)
            or (self._is_one_to_one(edge) and self.down[dataset])
            or (parent.standing < outline.standing and self.down[dataset])
            for edge, parent in above.items()
        )

    def _is_belonging(self, dataset: str) -> bool:
        outline = self.datasets[dataset]
        if dataset in self.people or dataset in self.things or outline.is_named(v.ENTRIES):
            return False
        if any(is_among(word, v.SHARED_THINGS - {"bank"}) for word in outline.words):
            return False
        has_name = any(words(c)[-1:] == ("name",) for c in outline.report.dataset.column_names)
        holds = any(map(outline.own, _POSSESSIONS))
        is_named = outline.is_named(v.CONTACT_DETAILS)
        is_personal = bool(outline.found) or not has_name
        return bool(self.down[dataset]) and ((is_named and is_personal) or (holds and not has_name))

    # Links

    def _is_sure(self, link: Relationship) -> bool:
        """A wrong link takes other people's rows, so an inferred one needs more than its values."""
        if link.status is Status.PROPOSED or (link.when and not link.when.values):
            return False
        child, parent = self.datasets[link.dataset], self.datasets[link.parent]
        if link.status is not Status.INFERRED or set(link.columns) & set(child.options.follow):
            return True
        if self._may_be_numbered_apart(link):
            return False
        given = [word for name in link.columns for word in words(name) if word not in v.MARKERS]
        theirs = [w for name in link.parent_columns for w in words(name) if w not in v.MARKERS]
        names_parent = any(are_alike(word, parent.words[-1]) for word in given)
        tags = (words(name) for name in child.report.dataset.column_names)
        is_tagged = any(tag[-1] in v.TAGS and list(tag[:-1]) == given for tag in tags if tag[1:])
        if is_tagged and not (link.when or names_parent):
            return False  # Beside `owner_type`, `owner_id` points into several tables.
        if given and (given == theirs or (names_parent and len(given) == 1)):
            return True
        is_complete = (link.inclusion or 0) >= _COMPLETE
        if link.when:
            tagged = (word for value in link.when.values for word in words(value))
            is_tagged = any(are_alike(word, parent.words[-1]) for word in tagged)
            return is_tagged or (is_complete and (link.score or 0) >= _SURE)
        if names_parent or (given and given[-len(theirs) :] == theirs):
            return is_complete or (names_parent and parent.is_named_for_people)
        is_own_key = set(link.columns) == set(child.report.primary_key or ())
        is_backed = not is_own_key or (not given and self._is_named_after(Edge.of(link)))
        return is_complete and is_backed and (link.score or 0) >= _SURE

    def _may_be_numbered_apart(self, link: Relationship) -> bool:
        """Two applications each number their customers from 1, so their ids fit by chance."""
        child, parent = self.datasets[link.dataset], self.datasets[link.parent]
        source = child.report.dataset.source
        is_number = all(child.report.type_of(name) is ColumnType.INTEGER for name in link.columns)
        if source == parent.report.dataset.source or not is_number:
            return False
        has_its_own = any(
            each.report.dataset.source == source and are_alike(each.words[-1], parent.words[-1])
            for each in self.datasets.values()
        )
        return has_its_own or self._extends(Edge.of(link)) or (link.score or 0) < _SURE

    def _ties(self) -> dict[Edge, Tie]:
        ties = {edge: tie for edge in self.links if (tie := self._by_itself(edge))}
        open_links = [edge for edge in self.links if edge not in ties]
        claims = self._claims(open_links)
        self.belongings = {
            each for each in self.datasets if self._is_belonging(each) and each not in claims
        }
        claims = self._claims(open_links)
        for edge in open_links:
            is_best = (claim := self._claim(edge, claims)) and claim == claims[edge.dataset]
            ties[edge] = Tie.OWNED if is_best else Tie.OUTRANKED
        return ties

    def _claims(self, links: Sequence[Edge]) -> dict[str, Claim]:
        """The best claim on each dataset's rows. A row that names its own person has one too."""
        claims: dict[str, Claim] = {
            id_: (Standing.USER, -0.5, Naming.PLAIN)
            for id_, outline in self.datasets.items()
            if (outline.names or outline.own("email"))
            and not (
                id_ in self.people or id_ in self.things or outline.is_named(v.CONTACT_DETAILS)
            )
        }
        for edge in self.links:
            if self._by_itself(edge) is Tie.OWNED and edge.dataset not in self.people:
                claims[edge.dataset] = (Standing.SERVED, 1, Naming.PLAIN)
        for _ in self.datasets:  # A claim gets no better by going round a cycle.
            before = dict(claims)
            for edge in links:
                if claim := self._claim(edge, claims):
                    claims[edge.dataset] = max(claim, claims.get(edge.dataset, claim))
            if claims == before:
                break
        return claims

    def _claim(self, edge: Edge, claims: Mapping[str, Claim]) -> Claim | None:
        child, parent = self.datasets[edge.dataset], self.datasets[edge.parent]
        if edge.parent in self.people:
            standing = Standing.SERVED if self._is_named_after(edge) else parent.standing
            return standing, 0, self._naming(edge)
        if edge.parent in self.belongings:
            is_part = child.is_named(v.ENTRIES) or self._is_named_after(edge)
            return (Standing.BELONGING, 0, Naming.PLAIN) if is_part else None
        if edge.parent not in claims:
            return None
        standing, nearness, _ = claims[edge.parent]
        # A note on her order is hers whoever wrote it. A user's comment on her post is the user's,
        # and so is a task on her board that names anyone at all.
        if child.is_named(v.ENTRIES) and parent.is_named(v.POSTS):
            standing = min(standing, Standing.USER)
        names_someone = any(each.parent in self.people for each in self.up[edge.dataset])
        if names_someone and standing < Standing.SERVED and not parent.is_named(v.DEALINGS):
            return None
        return standing, min(nearness, 0) - 1, Naming.PLAIN

    def _by_itself(self, edge: Edge) -> Tie | None:
        """What a link means whatever other links its table has. None where that depends."""
        child, parent = self.datasets[edge.dataset], self.datasets[edge.parent]
        if set(edge.columns) & set(child.options.ignore):
            return Tie.IGNORED
        if set(edge.columns) & set(child.options.follow):
            return Tie.OWNED
        if edge.dataset in self.people:
            return Tie.SAME if self._is_same(edge) else Tie.OTHER_PEOPLE
        if edge.dataset == edge.parent:
            return Tie.REPLIES
        if edge.dataset in self.things:
            return Tie.SHARED
        if edge.parent not in self.people:
            return None
        if self._is_handling(edge):
            return Tie.HANDLED
        if parent.standing is Standing.USER:
            return None if self._naming(edge) else Tie.HANDLED
        if parent.standing is Standing.SERVED or self._is_named_after(edge):
            return None
        is_personnel = child.is_named(v.EMPLOYMENT | v.CONTACT_DETAILS) or self._is_in_key(edge)
        return None if is_personnel and self._naming(edge) else Tie.HANDLED

    def _is_same(self, edge: Edge) -> bool:
        """Whether both rows are one person, as a customer and her login are."""
        child, parent = self.datasets[edge.dataset], self.datasets[edge.parent]
        if edge.parent not in self.people or edge.parent == edge.dataset or self._is_handling(edge):
            return False
        if any(is_among(word, v.RELATIVES) for word in child.words):
            return False
        is_served_by = parent.standing is Standing.STAFF and child.standing is Standing.SERVED
        is_served_by &= not child.names  # With names, the rows themselves will tell.
        return self._extends(edge) or (
            self._is_one_to_one(edge) and self._naming(edge) is Naming.PLAIN and not is_served_by
        )

    def _extends(self, edge: Edge) -> bool:
        return set(edge.columns) == set(self.datasets[edge.dataset].report.primary_key or ())

    def _is_one_to_one(self, edge: Edge) -> bool:
        report = self.datasets[edge.dataset].report
        is_unique = any(set(key.columns) == set(edge.columns) for key in report.all(UniqueKey))
        return is_unique or self._extends(edge) or self.links[edge].cardinality == "one-to-one"

    def _is_handling(self, edge: Edge) -> bool:
        child, parent = self.datasets[edge.dataset], self.datasets[edge.parent]
        theirs = [*parent.words, *(w for name in edge.parent_columns for w in words(name))]
        roles = (v.HANDLING | v.RELATIVES) - (_CREATING if child.is_named(v.POSTS) else set())
        return any(child.says(name, roles, theirs) for name in edge.columns)

    def _is_in_key(self, edge: Edge) -> bool:
        return set(edge.columns) <= set(self.datasets[edge.dataset].report.primary_key or ())

    def _naming(self, edge: Edge) -> Naming:
        child, parent = self.datasets[edge.dataset], self.datasets[edge.parent]
        given = [word for name in edge.columns for word in words(name)]
        theirs = [word for name in edge.parent_columns for word in words(name)]
        if edge.when or self._is_in_key(edge) or given == theirs:
            return Naming.PLAIN
        roles = v.AUTHORS | v.ADDRESSEES | v.SERVED - {"owner", "lead"}
        roles |= v.USERS | {"uid"} if parent.standing is Standing.USER else set()
        roles |= _CREATING if child.is_named(v.POSTS) else set()
        naming = [
            word
            for word in given
            if word in roles
            or are_alike(word, parent.words[-1])
            or (word == theirs[0] and word not in v.MARKERS)
        ]
        # A prefix, as in `ord_cust_id`, qualifies nothing. Nor does the end of `contact_id_a`.
        prefix = words((child.report.primary_key or ("",))[0])[:1]
        known = {*naming, *theirs, *prefix, *parent.words, *child.words, *v.MARKERS}
        is_qualified = any(len(word) > 2 and word not in known for word in given)
        return Naming.OTHER if not naming else Naming.QUALIFIED if is_qualified else Naming.PLAIN

    def _is_named_after(self, edge: Edge) -> bool:
        """As `employee_leave` is after `employees`."""
        child, parent = self.datasets[edge.dataset], self.datasets[edge.parent]
        head = parent.words[-1].removesuffix("s")
        return edge.dataset != edge.parent and (
            any(
                w.removesuffix("s") == head or (len(w) < SHORTEST_WORD and are_alike(w, head))
                for w in child.words[:-1]
            )
            or (
                len(head) >= 4
                and len(child.words[-1]) > len(head) + 3
                and child.words[-1].startswith(head)
            )
        )
