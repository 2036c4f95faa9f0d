"""What the name of a column or table suggests. On its own this is never more than `possible`."""

import re
from functools import lru_cache

from idlint.model.generators import GENERATORS, Generator
from idlint.model.schema import Column, Kind, Table


def vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


ID_WORDS = vocabulary("id uuid guid uid pk")
#: SHA-1, SHA-256 and SHA-512. MD5 is the size of a UUID, and so tells nothing.
DIGEST_BYTES = (20, 32, 64)
DIGEST = vocabulary("hash hashed checksum digest fingerprint md5 sha sha1 sha256 sha512 blake2 blake3 etag")
_SECRET = vocabulary("token secret nonce password passcode otp apikey jti sid csrf salt verifier challenge")
_SECRET_TABLE = vocabulary(
    "token secret nonce reset invite invitation verification confirmation activation otp magic share"
    " apikey challenge recovery authorization voucher coupon shared sharing unsubscribe verify confirm"
    " activate credential password passcode cookie captcha csrf pairing mfa totp"
)
# PostgreSQL folds `UserSessions` into one word.
_RUN_TOGETHER = re.compile(r".(token|session|invite|invitation)$|^(password|sharelink|magiclink|unsubscribe)")
_SESSION_STORE = vocabulary("session store storage data cache")
# Sessions of these kinds are spells of some activity, and sign nobody in.
_ACTIVITY = vocabulary(
    "chat game play workout training study reading listening focus work therapy agent coding import sync"
)
_HANDED_OUT = vocabulary("public private signed download upload access guest payment")
_LIMIT = vocabulary("max remaining left")
_OPENING = vocabulary("access view download use")
_SIGN_IN = vocabulary(
    "login auth oauth oidc sso user admin web http browser cookie account webauthn email signup"
)
_EXPIRY = vocabulary("expires expiry expire expired expiration ttl valid")
_NATURAL = vocabulary(
    "name email slug code url uri path word username login domain host hostname locale language country"
    " currency symbol isbn sku phone tag label title version filename"
)
_TIME = vocabulary("at time timestamp date datetime ts cdate mdate ctime mtime created updated modified day")
_CREATION = vocabulary("created create creation inserted cdate ctime")
_CREDENTIAL = vocabulary(
    "session token nonce jti otp reset invite invitation verification challenge captcha apikey"
)
_SIGNS_IN = vocabulary("api login auth authorization oauth oauth2 oidc sso device verification reset")
_LARGE = vocabulary("body payload content contents json html xml markdown document blob transcript")
#: As text, these are as often a name, a path or an address.
_LARGE_IF_BINARY = vocabulary("image thumbnail photo attachment embedding snapshot response")
_IRREGULAR = {
    "people": "person",
    "children": "child",
    "indices": "index",
    "movies": "movie",
    "caches": "cache",
}


@lru_cache(maxsize=8192)
def words(name: str) -> tuple[str, ...]:
    """The words of a name in any case style, in lower case."""
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", "_", name)
    return tuple(word for word in re.split(r"[\W_]+", spaced.lower()) if word) or (name,)


def singular(word: str) -> str:
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    if word.endswith("ies") and len(word) > 4 and word != "series":
        return word[:-3] + "y"
    if word.endswith(("sses", "ches", "shes", "xes", "atuses", "iases")):
        return word[:-2]
    return word if word.endswith(("ss", "us", "is", "ias", "series")) else word.removesuffix("s")


@lru_cache(maxsize=8192)
def stem(name: str) -> tuple[str, ...]:
    """The words of a table's name, each singular, without its PostgreSQL schema."""
    return tuple(singular(word) for word in words(name.rpartition(".")[2]))


def is_named_like_id(column: Column) -> bool:
    return words(column.name)[-1] in ID_WORDS


def is_own_id(table: Table, column: Column) -> bool:
    """`id`, `uuid`, or `event_id` in `events`."""
    *prefix, last = words(column.name)
    return last in ID_WORDS and (not prefix or stem("_".join(prefix)) == stem(table.name)[-len(prefix) :])


def is_foreign_id(table: Table, column: Column) -> bool:
    """Named as the id of something else: `stripe_id`, or `user_id` in `profile`."""
    return is_named_like_id(column) and not is_own_id(table, column)


def is_public_id(table: Table, column: Column) -> bool:
    """Named as the id that clients get, in a table that has another key for itself."""
    if not table.primary_key or column.name in table.primary_key:
        return False
    *prefix, last = words(column.name)
    if prefix == ["public"]:
        return last in ID_WORDS
    # `uid` is often a user's, `order_id` in `orders` may be another system's, and a bare `id` beside
    # another key is often a parent's. Under a composite key, the rows of one thing share its UUID.
    has_plain_key = len(table.primary_key) == 1 and is_own_id(table, table.column(table.primary_key[0]))
    return has_plain_key and is_own_id(table, column) and last in ("uuid", "guid")


def is_shaped_like_generated_id(column: Column) -> bool:
    if column.kind is Kind.UUID:
        return True
    is_string = column.kind in (Kind.BLOB, Kind.TEXT) or column.type.lower() in ID_WORDS
    size = column.size.value if column.size else column.length
    return is_string and is_named_like_id(column) and (size is None or size >= 12)


def is_time(column: Column) -> bool:
    return column.kind is Kind.TIME or (column.kind is not Kind.BOOLEAN and words(column.name)[-1] in _TIME)


def is_creation_time(column: Column) -> bool:
    parts = set(words(column.name))
    return bool(parts & _CREATION) and parts <= _CREATION | _TIME | {"on", "ms", "utc"}


def suggested_generator(column: Column) -> Generator | None:
    parts = words(column.name)
    if is_time(column):
        return GENERATORS["timestamp"]
    if column.kind not in (Kind.TEXT, Kind.BLOB, Kind.OTHER):
        return None
    is_digest_sized = column.type.upper().startswith("BINARY(") and column.length in DIGEST_BYTES
    if is_digest_sized or DIGEST.intersection(parts):
        return GENERATORS["hash"]
    if parts[-1] in _SECRET:
        return GENERATORS["secret"]
    if parts[-1] in GENERATORS and GENERATORS[parts[-1]].label != "random value":
        return GENERATORS[parts[-1]]
    return GENERATORS["natural"] if parts[-1] in _NATURAL else None


def looks_secret(table: Table, column: Column) -> bool:
    """Whether guessing the value might grant access. It errs towards yes, as wrong advice opens a hole."""
    parts = words(column.name)
    if parts[-1] in _SECRET | {"key", "code"} or DIGEST.intersection(parts):
        return True
    if is_own_id(table, column):
        return _grants_access(stem(table.name), table) or _is_rationed(table)
    subject = tuple(word for word in stem(column.name) if word not in ID_WORDS)
    return bool(subject) and _grants_access(subject, table)


def _grants_access(subject: tuple[str, ...], table: Table) -> bool:
    *_, last = subject
    if _SECRET_TABLE.intersection(subject) or last in ("key", "code", "paste") or _RUN_TOGETHER.search(last):
        return True
    expires = expiry_column(table) is not None
    if "session" in subject and last in _SESSION_STORE:
        return expires or not _ACTIVITY.intersection(subject)
    if last in ("link", "url") and _HANDED_OUT.intersection(subject):
        return True
    return last in ("request", "state", "link", "url", "ticket", "grant") and (
        expires or bool(_SIGN_IN.intersection(subject))
    )


def expiry_column(table: Table) -> Column | None:
    return next((column for column in table.columns if _EXPIRY.intersection(words(column.name))), None)


def holds_credentials(table: Table) -> bool:
    """Sessions, tokens, invitations and their kin. `token_transfers` and `coupons` are not among them."""
    subject = stem(table.name)
    is_named_so = subject[-1] in _CREDENTIAL or _RUN_TOGETHER.search(subject[-1])
    is_of_sign_in = subject[-1] in ("key", "code", "request", "state") and _SIGNS_IN.intersection(subject)
    return bool(is_named_so or is_of_sign_in) and not _ACTIVITY.intersection(subject)


def is_made_for_large_values(column: Column) -> bool:
    """A body, a payload or serialised JSON. `content_type` and `body_hash` only describe one."""
    if column.generated or column.kind not in (Kind.TEXT, Kind.BLOB, Kind.JSON, Kind.OTHER, Kind.NUMERIC):
        return False
    if column.type.upper().startswith(("JSON", "MEDIUMTEXT", "LONGTEXT", "MEDIUMBLOB", "LONGBLOB")):
        return True
    last = words(column.name)[-1]
    is_binary = column.kind is Kind.BLOB and last in _LARGE_IF_BINARY
    return is_binary or (column.kind is not Kind.NUMERIC and last in _LARGE)


def _is_rationed(table: Table) -> bool:
    """Whether a row may be opened only so many times, as by a link: `max_downloads`, `views_left`."""
    spelt = (set(stem(column.name)) for column in table.columns)
    return any(parts & _LIMIT and parts & _OPENING for parts in spelt)
