"""The queries of PostgreSQL's catalog, for version 12 and later."""

from collections.abc import Sequence
from typing import NamedTuple

_LISTED = """
    pg_class c join pg_namespace n on n.oid = c.relnamespace
        and c.relkind in ('r', 'p', 'v', 'm', 'f') and not c.relispartition
        and n.nspname !~ '^pg_' and n.nspname <> 'information_schema'"""

# A foreign table is listed as a view: its rows lie elsewhere.
TABLES = f"""
    select n.nspname, c.relname, c.relkind in ('v', 'm', 'f'), d.description,
        case when c.relkind in ('v', 'm') then pg_get_viewdef(c.oid, true) end
    from {_LISTED}
    left join pg_description d
        on (d.objoid, d.classoid, d.objsubid) = (c.oid, 'pg_class'::regclass, 0)"""

# Only a collation that is not deterministic bears on equality. Its locale was renamed twice.
COLUMNS = f"""
    with recursive domains(oid, base, modifier) as (
        select oid, typbasetype, typtypmod from pg_type where typtype = 'd'
        union all
        select d.oid, t.typbasetype, t.typtypmod
        from domains d join pg_type t on t.oid = d.base and t.typtype = 'd')
    select n.nspname, c.relname, a.attname,
        format_type(coalesce(b.base, a.atttypid), coalesce(b.modifier, a.atttypmod)),
        not a.attnotnull, d.description,
        case when not o.collisdeterministic then coalesce(
            to_jsonb(o) ->> 'colllocale', to_jsonb(o) ->> 'colliculocale', o.collcollate) end
    from {_LISTED}
    join pg_attribute a on a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped
    left join domains b on b.oid = a.atttypid and b.base not in (select oid from domains)
    left join pg_collation o on o.oid = a.attcollation
    left join pg_description d
        on (d.objoid, d.classoid, d.objsubid) = (c.oid, 'pg_class'::regclass, a.attnum)
    order by c.oid, a.attnum"""

# The unique index of a table that others inherit from does not cover their rows.
KEYS = f"""
    select n.nspname, c.relname, k.id, k.kind, a.attname, pn.nspname, p.relname, pa.attname
    from (
        select indrelid, indexrelid, case when indisprimary then 'P' else 'U' end,
            indkey[0:indnkeyatts - 1], 0::oid, null::int2[]
        from pg_index where indisunique and indisvalid and indpred is null
        union all
        select conrelid, oid, 'F', conkey, confrelid, confkey
        from pg_constraint where contype = 'f' and conparentid = 0
    ) k(owner, id, kind, columns, parent, parent_columns)
    join ({_LISTED}) on c.oid = k.owner and (k.kind = 'F' or c.relkind <> 'r'
        or c.oid not in (select inhparent from pg_inherits))
    cross join unnest(k.columns, k.parent_columns) with ordinality u(ours, theirs, position)
    left join pg_attribute a on (a.attrelid, a.attnum) = (c.oid, u.ours)
    left join pg_class p on p.oid = k.parent
    left join pg_namespace pn on pn.oid = p.relnamespace
    left join pg_attribute pa on (pa.attrelid, pa.attnum) = (p.oid, u.theirs)
    order by k.id, u.position"""

# A view reads as its owner, unless it is a security invoker, and a function reads as its caller,
# unless it is a security definer. Most functions record no dependencies, so their text is searched.
# A partition's own policies do not apply where it is read through its table.
ROW_SECURITY = """
    with recursive
    me(role) as (select oid from pg_roles where rolname = current_user),
    uses(view, role, kind, used) as (
        select distinct v.oid,
            case when (select option_value::bool from pg_options_to_table(v.reloptions)
                where option_name = 'security_invoker') then me.role else v.relowner end,
            d.refclassid, d.refobjid
        from me, pg_class v join pg_rewrite w on w.ev_class = v.oid and w.ev_type = '1'
        join pg_depend d on (d.classid, d.objid) = ('pg_rewrite'::regclass, w.oid)
        where v.relkind = 'v' and d.refobjid <> v.oid and d.refobjid >= 16384),
    reads(reader, role, relation) as (
        select c.oid, me.role, c.oid from me, pg_class c where c.relrowsecurity
        union all
        select view, role, used from uses where kind = 'pg_class'::regclass
        union all
        select view, case when f.prosecdef then f.proowner else me.role end, c.oid
        from me, uses join pg_proc f on kind = 'pg_proc'::regclass and f.oid = used
        join pg_class c on c.relrowsecurity
            and strpos(lower(pg_get_functiondef(f.oid)), lower(c.relname)) > 0
        where f.prokind = 'f'),
    filtered(oid) as (
        select reader
        from reads join pg_class c on c.oid = relation join pg_roles r on r.oid = role
        where c.relrowsecurity and not (r.rolsuper or r.rolbypassrls)
            and (c.relforcerowsecurity or not pg_has_role(r.oid, c.relowner, 'usage'))
            and (
                select bool_or(polpermissive and is_open) and bool_and(polpermissive or is_open)
                from pg_policy, lateral (select pg_get_expr(polqual, polrelid) = 'true') q(is_open)
                where polrelid = c.oid and polcmd in ('r', '*') and polqual is not null and exists (
                    select from unnest(polroles) g
                    where case when g = 0 then true else pg_has_role(r.oid, g, 'usage') end)
            ) is not true
        union
        select reader from reads join filtered f on f.oid = relation
        join pg_class c on c.oid = relation and c.relkind = 'v')
    select n.nspname, c.relname
    from filtered join pg_class c using (oid) join pg_namespace n on n.oid = c.relnamespace"""

# Like the planner, it scales the last count by the table's growth since. Asking for the size of
# a table that is locked would wait.
SIZES = f"""
    with recursive family(root, oid) as (
        select c.oid, c.oid from {_LISTED} where c.relkind <> 'v'
        union select root, inhrelid from pg_inherits join family on inhparent = oid),
    parts as materialized (
        select root, relkind, relnatts, reltuples, relpages, pg_stat_get_live_tuples(oid) as live,
            case when is_locked then relpages::int8 * block else pg_relation_size(oid) end as heap,
            case when is_locked or reltoastrelid = 0 then 0
                else pg_relation_size(reltoastrelid) end as toast, block
        from family join pg_class using (oid), lateral (
            select current_setting('block_size')::int, oid in (
                select relation from pg_locks
                where mode = 'AccessExclusiveLock' and relation is not null)) q(block, is_locked))
    select n.nspname, c.relname,
        sum(case when p.relpages > 0 and p.reltuples > 0
                then p.reltuples::float8 / p.relpages * heap / block
            when live > 0 then live else heap / (28 + 12 * p.relnatts) end),
        sum(heap + toast)
    from parts p join pg_class c on c.oid = root join pg_namespace n on n.oid = c.relnamespace
    group by 1, 2 having bool_and(p.relkind <> 'f')"""


class Heap(NamedTuple):
    is_plain: bool
    pages: int
    scans_ranges: bool


# In the templates below, `{oid}` is SQL for the table's number.
_NAMED = "{qualified}::regclass::oid"

# Lateral lookups use the catalog's indexes, where the planner would hash all of it for a join.
_HEAPS = """
    with recursive family(oid) as (
        select {oid} union select inhrelid from pg_inherits join family on inhparent = oid)
    select coalesce(m.amname = 'heap', false) as is_plain,
        pg_relation_size(c.oid) / current_setting('block_size')::int,
        current_setting('server_version_num')::int >= 140000
    from family f, lateral (select * from pg_class where oid = f.oid offset 0) c
    left join pg_am m on m.oid = c.relam
    where c.relkind <> 'p'"""
HEAPS = _HEAPS.format(oid=_NAMED)

# A table with its partitions, or a view with all that it reads.
_USED = """
    with recursive used(oid) as (
        select {oid}
        union
        select part from used u, lateral (
            select inhrelid from pg_inherits where inhparent = u.oid
            union all
            select d.refobjid from pg_rewrite w
            join pg_class v on v.oid = w.ev_class and v.relkind = 'v'
            join pg_depend d on (d.classid, d.objid) = ('pg_rewrite'::regclass, w.oid)
            where w.ev_class = u.oid and d.refclassid = 'pg_class'::regclass) parts(part))"""

FOREIGN = f"""{_USED.format(oid=_NAMED)}
    select 1 from used u where (select relkind from pg_class where oid = u.oid) = 'f'"""

# After TRUNCATE, a rewriting ALTER TABLE or a refresh, an older snapshot sees the table as empty.
# Its `pg_class` still names the old file, while the function and the cast tell the present.
_REBUILT = f"""{_USED}
    select 1 from used u where (
        select relfilenode = 0 or relfilenode = pg_relation_filenode(oid)
        from pg_class where oid = u.oid) is not true"""
REBUILT = _REBUILT.format(oid=_NAMED)

# Values also change, with no row written, when a column, the label of an enum or the field of a
# composite type does, and when the server is restored to an earlier time. One that is restored
# from a copy of its files keeps its timeline and uses transaction numbers again. Nothing tells that
# from a restart.
_UNWRITTEN = """
    {oid},
    (select system_identifier from pg_control_system()),
    (select timeline_id from pg_control_checkpoint()),
    extract(epoch from pg_postmaster_start_time()),
    (select sum(hashtext(xmin::text)) from pg_attribute where attrelid = {oid}),
    case when exists (select from pg_attribute where attrelid = {oid} and atttypid >= 16384) then (
        select sum(hashtext(part)) from (
            select oid || enumlabel::text from pg_enum
            union all select a.xmin::text from pg_class c join pg_attribute a on a.attrelid = c.oid
            where c.relkind = 'c') parts(part)) end"""

WRITER = "(hashtext(xmin::text) # hashoid(tableoid))"
"""A hash of the transaction that wrote a row, and of the partition that it wrote to."""

# A user who may read only some columns may not read `xmin`.
_HAS_WRITERS = f"""has_column_privilege({{oid}}, 'xmin', 'select')
    and (select bool_and(is_plain) from ({_HEAPS}) heaps)"""
STATE = f"select {_UNWRITTEN} where {_HAS_WRITERS}".format(oid=_NAMED)


def horizons(tables: Sequence[tuple[str, str]]) -> str:
    """Gives each table's place, the horizon, and what `STATE` does.

    A table is given by two literals: its schema, and its qualified name.
    """
    listed = ", ".join(f"({n}, {schema}, {name})" for n, (schema, name) in enumerate(tables))
    return f"""
        select place, txid_snapshot_xmin(txid_current_snapshot()), {_UNWRITTEN.format(oid="t.id")}
        from (
            select place, to_regclass(name)::oid from (values {listed}) v(place, schema, name)
            where has_schema_privilege(schema, 'usage') offset 0) t(place, id)
        where {_HAS_WRITERS.format(oid="t.id")}"""


def unwritten_counts(tables: Sequence[tuple[str, str, int]]) -> str:
    """Gives the place and the row count of each table that has no row written since its horizon.

    A table is given by its name, that name as a literal, and its horizon.
    """
    counts = " union all ".join(
        f"""select {n}, {literal}::regclass::oid, count(*), bool_or({written_since(horizon)})
        from {table}"""
        for n, (table, literal, horizon) in enumerate(tables)
    )
    return f"""
        select place, total from ({counts} offset 0) t(place, id, total, is_written)
        where is_written is not true and not exists ({_REBUILT.format(oid="t.id")})"""


def written_since(horizon: int) -> str:
    """The rows of a partition that was attached since then are new to the table too."""
    is_recent = f"age(xmin) <= age('{horizon % 2**32}'::xid)"
    return f"""({is_recent} or tableoid in (
        with recursive attached(oid) as (
            select inhrelid from pg_inherits where {is_recent}
            union select inhrelid from pg_inherits join attached on inhparent = oid)
        select oid from attached))"""
