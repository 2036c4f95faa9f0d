"""What each ORM calls its methods."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, Flag, auto
from functools import cached_property


class CallRole(Flag):
    """What a method, or a key in its options, does to the statement. One can have several."""

    #: Nothing that an index depends on.
    PASS = auto()
    #: Its first argument is the table.
    FROM = auto()
    #: Its first argument is the table, a column or a row of it, unless a FROM says otherwise.
    TABLE = auto()
    JOIN = auto()
    LEFT = auto()
    FILTER = auto()
    #: The filter is negated.
    NOT = auto()
    #: The filter belongs to the join before it.
    ON = auto()
    #: Its name ends with a comparison, and its arguments are a column's name and a value.
    COMPARES = auto()
    #: Its argument is a value of the primary key.
    KEY = auto()
    ORDER = auto()
    DESCENDING = auto()
    #: GROUP BY or DISTINCT, after which an order is no longer one of the table's rows.
    GROUP = auto()
    LIMIT = auto()
    ONE = auto()
    EXISTS = auto()
    COUNT = auto()
    INSERT = auto()
    UPDATE = auto()
    DELETE = auto()
    #: Inserts a row if the filter finds none.
    ENSURE = auto()
    #: Its arguments say which columns are written.
    ROW = auto()
    BATCH = auto()
    #: Its arguments may name the key that an insert conflicts on.
    TARGET = auto()
    IGNORE = auto()
    UPSERT = auto()
    #: Its first argument is a record, whose keys are in `Orm.options`.
    OPTIONS = auto()
    #: Runs the statement. What follows works on the result.
    RUN = auto()


class Mapper(Enum):
    """How code names a table."""

    PRISMA = auto()
    #: By a variable that holds the table's definition.
    VARIABLE = auto()
    CLASS = auto()
    #: By its own name.
    NAME = auto()
    #: By its own name in capitals, or by a constant that holds that.
    CAPITALS = auto()


@dataclass(frozen=True, kw_only=True)
class Orm:
    """Each list of names is one string, with spaces between them."""

    family: str
    #: Some file of a project that uses it has one of these words.
    signs: str
    mapper: Mapper
    #: Every chain of calls that is worth reading has one of these.
    anchors: str
    methods: Mapping[CallRole, str]
    options: Mapping[CallRole, str] = field(default_factory=dict)
    #: A file that uses it has one of these words. Empty for any file.
    file_signs: str = ""
    #: Those of `methods` that are not called.
    attributes: str = ""
    #: A pattern for what a statement starts from, where anything else may hold filters of its own.
    handle: str = ".*"
    #: A pattern for what, in a model's file, adds a filter to all its queries.
    hidden_filter: str = ""
    #: A second filter cannot be added to a statement that has one.
    filters_once: bool = False
    #: A string that is given as a filter is SQL.
    takes_sql: bool = False
    #: `room.messages` stands for the rows that refer to the room.
    has_associations: bool = False
    #: A method changes the statement that it is called on, whether or not its result is kept.
    changes_in_place: bool = False

    @cached_property
    def roles(self) -> dict[str, CallRole]:
        return _by_name(self.methods)

    @cached_property
    def option_roles(self) -> dict[str, CallRole]:
        return _by_name(self.options)


def _by_name(names: Mapping[CallRole, str]) -> dict[str, CallRole]:
    found: dict[str, CallRole] = {}
    for role, listed in names.items():
        for name in listed.split():
            found[name] = found.get(name, role) | role
    return found


_PRISMA_METHODS = {
    CallRole.PASS: "findMany aggregate",
    CallRole.ONE: "findFirst findFirstOrThrow findUnique findUniqueOrThrow",
    CallRole.COUNT: "count",
    CallRole.GROUP: "groupBy",
    CallRole.INSERT: "create",
    CallRole.INSERT | CallRole.BATCH: "createMany createManyAndReturn",
    CallRole.ENSURE: "upsert",
    CallRole.UPDATE: "update updateMany updateManyAndReturn",
    CallRole.DELETE: "delete deleteMany",
}
PRISMA = Orm(
    family="javascript",
    signs="prisma PrismaClient",
    mapper=Mapper.PRISMA,
    anchors=" ".join(_PRISMA_METHODS.values()),
    methods={role | CallRole.OPTIONS | CallRole.RUN: names for role, names in _PRISMA_METHODS.items()},
    options={
        CallRole.PASS: "select include omit skip by having update _count _sum _avg _min _max",
        CallRole.FILTER: "where",
        CallRole.ORDER: "orderBy",
        CallRole.GROUP: "distinct",
        CallRole.LIMIT: "take",
        CallRole.ROW: "data create",
        CallRole.IGNORE: "skipDuplicates",
    },
)

DRIZZLE = Orm(
    family="javascript",
    signs="drizzle",
    mapper=Mapper.VARIABLE,
    anchors="from insert update delete findMany findFirst",
    methods={
        CallRole.PASS: "select offset returning having for",
        CallRole.FROM: "from insert update delete",
        CallRole.JOIN: "innerJoin leftJoin",
        CallRole.LEFT: "leftJoin",
        CallRole.FILTER: "where",
        CallRole.ORDER: "orderBy",
        CallRole.GROUP: "groupBy selectDistinct",
        CallRole.LIMIT: "limit",
        CallRole.ONE: "get findFirst",
        CallRole.INSERT: "insert",
        CallRole.UPDATE: "update",
        CallRole.DELETE: "delete",
        CallRole.ROW: "values set",
        CallRole.TARGET | CallRole.IGNORE: "onConflictDoNothing",
        CallRole.TARGET | CallRole.UPSERT: "onConflictDoUpdate onDuplicateKeyUpdate",
        CallRole.OPTIONS: "findMany findFirst",
        CallRole.RUN: "findMany findFirst get all run execute then prepare",
    },
    options={
        CallRole.PASS: "columns with extras offset",
        CallRole.FILTER: "where",
        CallRole.ORDER: "orderBy",
        CallRole.LIMIT: "limit",
    },
    filters_once=True,
)

DJANGO = Orm(
    family="python",
    signs="django",
    mapper=Mapper.CLASS,
    anchors="objects",
    attributes="objects",
    methods={
        CallRole.PASS: "objects all only defer values values_list select_related prefetch_related using"
        " select_for_update annotate",
        CallRole.FILTER: "filter exclude",
        CallRole.NOT: "exclude",
        CallRole.FILTER | CallRole.ONE | CallRole.RUN: "get aget",
        CallRole.ORDER: "order_by",
        CallRole.ORDER | CallRole.ONE | CallRole.RUN: "latest earliest alatest aearliest",
        CallRole.GROUP: "distinct annotate",
        CallRole.ONE | CallRole.RUN: "first last afirst alast",
        CallRole.EXISTS | CallRole.RUN: "exists aexists",
        CallRole.COUNT | CallRole.RUN: "count acount aggregate",
        CallRole.INSERT | CallRole.ROW | CallRole.RUN: "create acreate",
        CallRole.INSERT | CallRole.BATCH | CallRole.TARGET | CallRole.RUN: "bulk_create abulk_create",
        CallRole.ENSURE
        | CallRole.FILTER
        | CallRole.RUN: "get_or_create update_or_create aget_or_create aupdate_or_create",
        CallRole.UPDATE | CallRole.ROW | CallRole.RUN: "update aupdate",
        CallRole.DELETE | CallRole.RUN: "delete adelete",
        CallRole.RUN: "iterator aiterator",
    },
    hidden_filter=r"def get_queryset\b",
)

SQLALCHEMY = Orm(
    family="python",
    signs="sqlalchemy sqlmodel flask_sqlalchemy",
    mapper=Mapper.CLASS,
    anchors="select query insert pg_insert sqlite_insert update delete add",
    file_signs="sqlalchemy sqlmodel session query",
    attributes="query",
    methods={
        CallRole.PASS: "options offset returning having with_for_update execution_options with_entities",
        CallRole.FROM: "select_from",
        CallRole.TABLE: "select query insert pg_insert sqlite_insert update delete add",
        CallRole.JOIN: "join outerjoin",
        CallRole.LEFT: "outerjoin",
        CallRole.FILTER: "where filter filter_by",
        CallRole.ORDER: "order_by",
        CallRole.GROUP: "group_by distinct",
        CallRole.LIMIT: "limit paginate",
        CallRole.ONE | CallRole.RUN: "first one one_or_none first_or_404",
        CallRole.COUNT | CallRole.RUN: "count",
        CallRole.INSERT: "insert pg_insert sqlite_insert add",
        CallRole.UPDATE: "update",
        CallRole.DELETE: "delete",
        CallRole.ROW: "values",
        CallRole.TARGET | CallRole.IGNORE: "on_conflict_do_nothing",
        CallRole.TARGET | CallRole.UPSERT: "on_conflict_do_update on_duplicate_key_update",
        CallRole.RUN: "all scalar paginate add",
    },
)

ACTIVE_RECORD = Orm(
    family="ruby",
    signs="ActiveRecord ApplicationRecord",
    mapper=Mapper.CLASS,
    anchors="where order find_by exists create insert insert_all upsert upsert_all delete_by destroy_by"
    " find_or_create_by create_or_find_by find_or_initialize_by",
    methods={
        CallRole.PASS: "all includes preload select offset lock readonly unscoped",
        CallRole.JOIN: "joins left_joins left_outer_joins",
        CallRole.LEFT: "left_joins left_outer_joins",
        CallRole.FILTER: "where not find_by exists delete_by destroy_by",
        CallRole.NOT: "not",
        CallRole.KEY | CallRole.RUN: "find",
        CallRole.ORDER: "order",
        CallRole.GROUP: "group distinct",
        CallRole.LIMIT: "limit",
        CallRole.ONE | CallRole.RUN: "first last take sole pick find_by",
        CallRole.EXISTS | CallRole.RUN: "exists any none empty",
        CallRole.COUNT | CallRole.RUN: "count size sum",
        CallRole.INSERT | CallRole.ROW | CallRole.RUN: "create insert insert_all upsert upsert_all",
        CallRole.TARGET: "insert insert_all upsert upsert_all",
        CallRole.UPSERT: "upsert upsert_all",
        CallRole.BATCH: "insert_all upsert_all",
        CallRole.ENSURE
        | CallRole.FILTER
        | CallRole.RUN: "find_or_create_by create_or_find_by find_or_initialize_by",
        CallRole.ENSURE | CallRole.RUN: "first_or_create first_or_initialize",
        CallRole.UPDATE | CallRole.ROW | CallRole.RUN: "update_all",
        CallRole.DELETE | CallRole.RUN: "delete_all destroy_all delete_by destroy_by",
        CallRole.RUN: "each map to_a pluck ids load find_each",
    },
    hidden_filter=r"\b(?:default_scope|acts_as_tenant)\b",
    takes_sql=True,
    has_associations=True,
)

GORM = Orm(
    family="go",
    signs="gorm",
    mapper=Mapper.CLASS,
    anchors="Model Table Where Find First Take Create CreateInBatches Save Delete FirstOrCreate",
    file_signs="gorm db tx",
    methods={
        CallRole.PASS: "WithContext Session Debug Unscoped Preload Select Omit Offset Having Attrs Assign",
        CallRole.FROM: "Model Table",
        CallRole.TABLE | CallRole.FILTER | CallRole.RUN: "Find First Last Take Delete FirstOrCreate",
        CallRole.FILTER: "Where Not",
        CallRole.NOT: "Not",
        CallRole.ORDER: "Order",
        CallRole.GROUP: "Group Distinct",
        CallRole.LIMIT: "Limit",
        CallRole.ONE: "First Last Take",
        CallRole.COUNT | CallRole.RUN: "Count",
        CallRole.TABLE | CallRole.INSERT | CallRole.RUN: "Create CreateInBatches Save",
        CallRole.BATCH: "CreateInBatches",
        CallRole.ENSURE: "FirstOrCreate",
        CallRole.UPDATE | CallRole.ROW | CallRole.RUN: "Update Updates UpdateColumn UpdateColumns",
        CallRole.DELETE: "Delete",
        CallRole.TARGET: "Clauses",
        CallRole.RUN: "Scan Pluck Rows Row",
    },
    handle=r"(?i)\w*(?:db|tx|conn|database|orm)",
    takes_sql=True,
)

SQUIRREL = Orm(
    family="go",
    signs="squirrel",
    mapper=Mapper.NAME,
    anchors="From Update Delete",
    file_signs="squirrel",
    methods={
        CallRole.PASS: "Select Columns Column Offset Having Set SetMap RunWith PlaceholderFormat",
        CallRole.FROM: "From Update Delete",
        CallRole.FILTER: "Where",
        CallRole.ORDER: "OrderBy",
        CallRole.GROUP: "GroupBy Distinct",
        CallRole.LIMIT: "Limit",
        CallRole.UPDATE: "Update",
        CallRole.DELETE: "Delete",
        CallRole.RUN: "Query QueryContext QueryRow QueryRowContext Exec ExecContext ToSql MustSql",
    },
    takes_sql=True,
)

DIESEL = Orm(
    family="rust",
    signs="diesel",
    mapper=Mapper.NAME,
    anchors="filter order order_by insert_into insert_or_ignore_into replace_into update delete",
    attributes="table",
    methods={
        CallRole.PASS: "table select offset returning into_boxed for_update",
        CallRole.FROM: "update delete",
        CallRole.FROM | CallRole.INSERT: "insert_into insert_or_ignore_into replace_into",
        CallRole.JOIN: "inner_join left_join",
        CallRole.LEFT: "left_join",
        CallRole.FILTER: "filter",
        CallRole.KEY: "find",
        CallRole.ORDER: "order order_by then_order_by",
        CallRole.GROUP: "group_by distinct",
        CallRole.LIMIT: "limit",
        CallRole.ONE: "first",
        CallRole.COUNT: "count",
        CallRole.UPDATE: "update",
        CallRole.DELETE: "delete",
        CallRole.ROW: "values set",
        CallRole.TARGET: "on_conflict",
        CallRole.IGNORE: "insert_or_ignore_into on_conflict_do_nothing do_nothing",
        CallRole.UPSERT: "replace_into do_update",
        CallRole.RUN: "load load_iter first get_result get_results execute",
    },
)

SQL_BUILDER = Orm(
    family="rust",
    signs="sql_builder",
    mapper=Mapper.NAME,
    anchors="select_from update_table delete_from",
    file_signs="SqlBuilder",
    methods={
        CallRole.PASS: "field fields offset having set",
        CallRole.FROM: "select_from update_table delete_from",
        CallRole.FILTER: "and_where",
        CallRole.FILTER | CallRole.COMPARES: "and_where_eq and_where_ne and_where_lt and_where_le"
        " and_where_gt and_where_ge and_where_in and_where_between and_where_is_null and_where_is_not_null",
        CallRole.ORDER: "order_asc order_desc order_by",
        CallRole.DESCENDING: "order_desc",
        CallRole.GROUP: "group_by distinct",
        CallRole.LIMIT: "limit",
        CallRole.UPDATE: "update_table",
        CallRole.DELETE: "delete_from",
        CallRole.RUN: "sql",
    },
    takes_sql=True,
    changes_in_place=True,
)

JOOQ = Orm(
    family="jvm",
    signs="jooq",
    mapper=Mapper.CAPITALS,
    anchors="from selectFrom insertInto update delete deleteFrom fetchExists fetchCount",
    file_signs="jooq",
    methods={
        CallRole.PASS: "select offset returning returningResult having forUpdate",
        CallRole.FROM: "from selectFrom insertInto update delete deleteFrom",
        CallRole.TABLE | CallRole.FILTER | CallRole.RUN: "fetchExists fetchCount",
        CallRole.JOIN: "join innerJoin leftJoin leftOuterJoin",
        CallRole.LEFT: "leftJoin leftOuterJoin",
        CallRole.FILTER: "where and andNot on",
        CallRole.NOT: "andNot",
        CallRole.ON: "on",
        CallRole.ORDER: "orderBy",
        CallRole.GROUP: "groupBy selectDistinct",
        CallRole.LIMIT: "limit",
        CallRole.ONE | CallRole.RUN: "fetchOne fetchOneInto fetchAny fetchSingle fetchOptional",
        CallRole.EXISTS: "selectOne fetchExists",
        CallRole.COUNT: "selectCount fetchCount",
        CallRole.INSERT: "insertInto",
        CallRole.UPDATE: "update",
        CallRole.DELETE: "delete deleteFrom",
        CallRole.ROW: "insertInto columns set",
        CallRole.TARGET: "onConflict",
        CallRole.IGNORE: "onDuplicateKeyIgnore onConflictDoNothing doNothing",
        CallRole.UPSERT: "onDuplicateKeyUpdate doUpdate",
        CallRole.RUN: "fetch fetchInto fetchSet fetchMap fetchGroups fetchArray fetchLazy fetchStream"
        " execute",
    },
)

ORMS = (PRISMA, DRIZZLE, DJANGO, SQLALCHEMY, ACTIVE_RECORD, GORM, SQUIRREL, DIESEL, SQL_BUILDER, JOOQ)
