"""The generators that idlint knows, and the time-ordered call that replaces each. To add one, add a line."""

from dataclasses import dataclass

from idlint.evidence.source import fixes
from idlint.model.engine import Dialect
from idlint.source.names import pattern


@dataclass(frozen=True, slots=True)
class Maker:
    #: The function's dotted name, after imports are resolved; for a mark, the text of the mark.
    pattern: str
    #: A name in `GENERATORS`.
    generator: str
    fix: fixes.Fix | None = None
    #: Its integer argument is the length of its value, in units of this many characters.
    unit: int = 0
    #: The only engine for which it makes this.
    dialect: Dialect | None = None
    #: It makes a value only when called with no arguments: Swift's `UUID(uuidString: s)` parses one, and a
    #: bare `UUID` is a type.
    no_arguments: bool = False
    #: Its value is a function that makes ids, and not an id.
    factory: bool = False


_ANY = r"(?:.*\.)?"
_DRAWN = r"(?:string|str|alnum|alpha_?num(?:eric)?|hex|bytes|id|token)"

MAKERS: dict[str, tuple[Maker, ...]] = {
    "python": (
        Maker(r"uuid\.uuid4", "uuid4", fixes.PY_UUID),
        Maker(r"uuid_utils\.uuid4", "uuid4", fixes.PY_UTILS),
        Maker(r"uuid_utils\.compat\.uuid4", "uuid4", fixes.PY_UTILS_COMPAT),
        Maker(r"fastuuid\.uuid4", "uuid4", fixes.PY_FAST),
        Maker(r"shortuuid\.uuid", "random", fixes.PY_TEXT),
        Maker(r"shortuuid\.ShortUUID", "random"),
        Maker(r"nanoid\.generate", "nanoid", fixes.PY_TEXT, 1),
        Maker(r"cuid2\.cuid_wrapper", "cuid2", fixes.PY_TEXT, factory=True),
        Maker(r"cuid2\.\w+", "cuid2"),
        Maker(r"cuid\.cuid", "cuid"),
        Maker(r"ulid\.(?:ULID|new|ulid)", "ulid"),
        Maker(r"(?:ksuid|svix_ksuid)\.\w+", "ksuid"),
        Maker(r"bson\.(?:objectid\.)?ObjectId", "objectid"),
        Maker(r"random\.(?:choices?|sample|getrandbits|randbytes|randint|randrange)", "random"),
        Maker(r"secrets\.token_hex", "secret", unit=2),
        Maker(r"secrets\.\w+|os\.urandom|django\.utils\.crypto\.get_random_string", "secret"),
        Maker(r"(?:hashlib|hmac|blake3|xxhash)\.\w+", "hash"),
        Maker(r"time\.time(?:_ns)?|datetime\.(?:datetime\.)?(?:utc)?now", "timestamp"),
    ),
    "javascript": (
        Maker(
            r"(?:(?:globalThis|window|self)\.)?crypto\.(?:webcrypto\.)?randomUUID", "uuid4", fixes.JS_CRYPTO
        ),
        Maker(r"(?:uuid|@lukeed\.uuid)\.v4|uncrypto\.randomUUID", "uuid4", fixes.JS),
        # React Native lacks the random source that the uuid package needs.
        Maker(r"expo-crypto\.randomUUID", "uuid4"),
        Maker(rf"{_ANY}(?:DataTypes?|Sequelize)\.UUIDV4", "uuid4", fixes.JS, factory=True),
        Maker(rf"{_ANY}(?:DataTypes?|Sequelize)\.UUIDV1", "uuid1", fixes.JS, factory=True),
        Maker(r"uuid\.v1", "uuid1", fixes.JS),
        *(Maker(rf"uuid\.v{n}", f"uuid{n}") for n in (3, 5, 6)),
        Maker(r"uuid\.v7|(?:Bun|bun)\.randomUUIDv7", "uuid7"),
        Maker(r"nanoid(?:\.non-secure|\.async)?(?:\.nanoid)?", "nanoid", fixes.JS, 1),
        Maker(r"nanoid(?:\.non-secure|\.async)?\.customAlphabet", "nanoid", fixes.JS, 1, factory=True),
        Maker(r"@paralleldrive\.cuid2\.createId", "cuid2", fixes.JS),
        Maker(r"@paralleldrive\.cuid2\.init", "cuid2", fixes.JS, 1, factory=True),
        Maker(r"(?:lucia|better-auth|ai)\.generateId|uid\.uid", "random", fixes.JS, 1),
        Maker(r"short-uuid\.generate", "random", fixes.JS),
        Maker(r"(?:lucia|better-auth|ai)\.generateId\w+|short-uuid", "random"),
        Maker(r"Math\.random|shortid(?:\.generate)?", "random"),
        Maker(r"(?:@bugsnag\.)?cuid", "cuid"),
        Maker(r"ulidx?\.(?:ulid|monotonicFactory)", "ulid"),
        Maker(r"ksuid\.random(?:Sync)?", "ksuid"),
        Maker(r"typeid-js\.typeid\w*", "timestamp"),
        Maker(r"(?:bson|mongodb)\.ObjectI[dD]|bson-objectid", "objectid"),
        Maker(rf"{_ANY}crypto\.(?:randomBytes|getRandomValues)|crypto-random-string", "secret"),
        Maker(r"(?:@oslojs|oslo)\.crypto\.(?:random\.)?generateRandomString", "secret"),
        Maker(
            rf"{_ANY}crypto\.(?:createHash|createHmac|hash|subtle\.digest)|Bun\.(?:hash|CryptoHasher)", "hash"
        ),
        Maker(r"Date\.now", "timestamp"),
    ),
    "go": (
        Maker(r"google\.uuid\.New", "uuid4", fixes.GO_UUID),
        Maker(r"uuid\.New(?:V4)?", "uuid4", fixes.GO_STANDARD),
        Maker(r"google\.uuid\.NewString|pborman\.uuid\.New", "uuid4", fixes.GO_TEXT),
        Maker(r"google\.uuid\.NewRandom", "uuid4", fixes.GO_PAIR),
        Maker(r"gofrs\.uuid\.NewV4", "uuid4", fixes.GO_GOFRS),
        Maker(r"satori\.go\.uuid\.NewV4", "uuid4", fixes.GO_SATORI),
        Maker(r"pborman\.uuid\.NewRandom", "uuid4", fixes.GO_PBORMAN),
        Maker(r"hashicorp\.go-uuid\.GenerateUUID", "uuid4"),
        Maker(r"google\.uuid\.NewUUID", "uuid1", fixes.GO_PAIR),
        Maker(r"gofrs\.uuid\.NewV1", "uuid1", fixes.GO_GOFRS),
        Maker(r"satori\.go\.uuid\.NewV1", "uuid1", fixes.GO_SATORI),
        Maker(r"google\.uuid\.NewMD5|(?:gofrs|satori\.go)\.uuid\.NewV3", "uuid3"),
        Maker(r"google\.uuid\.NewSHA1|(?:gofrs|satori\.go)\.uuid\.NewV5", "uuid5"),
        Maker(r"(?:google|gofrs)\.uuid\.NewV6", "uuid6"),
        Maker(r"(?:(?:google|gofrs)\.)?uuid\.NewV7", "uuid7"),
        Maker(r"[\w-]+\.go-nanoid\.(?:Must|MustGenerate)", "nanoid", fixes.GO_TEXT, 1),
        Maker(r"[\w-]+\.go-nanoid\.(?:New|Generate|Nanoid|ID|Standard)", "nanoid", unit=1),
        Maker(r"lithammer\.shortuuid\.New", "random", fixes.GO_TEXT),
        Maker(r"nrednav\.cuid2\.Generate", "cuid2", fixes.GO_TEXT),
        Maker(r"math\.rand\.(?:Int\w*|Uint\w*|Read|N)|teris-io\.shortid\.\w*Generate", "random"),
        Maker(r"oklog\.ulid\.(?:Make|New|MustNew\w*)", "ulid"),
        Maker(r"segmentio\.ksuid\.New\w*", "ksuid"),
        Maker(r"rs\.xid\.New\w*", "xid"),
        Maker(r"bwmarrin\.snowflake\.NewNode|sony\.sonyflake\.New\w*", "snowflake"),
        Maker(r"crypto\.rand\.(?:Read|Reader|Text|Int)|gorilla\.securecookie\.GenerateRandomKey", "secret"),
        Maker(r"(?:crypto\.(?:md5|sha\d+|hmac)|.*\.(?:blake\w+|xxhash|xxh3))\.(?:Sum|New)\w*", "hash"),
        Maker(r"time\.Now", "timestamp"),
    ),
    "rust": (
        Maker(rf"{_ANY}Uuid\.new_v4", "uuid4", fixes.RUST_UUID),
        *(Maker(rf"{_ANY}Uuid\.new_v{n}", f"uuid{n}") for n in (3, 5)),
        *(Maker(rf"{_ANY}Uuid\.(?:new|now)_v{n}", f"uuid{n}") for n in (1, 6, 7)),
        Maker(r"(?:nanoid\.)?nanoid", "nanoid", fixes.RUST_TEXT, 1),
        Maker(r"cuid2\.(?:create_id|cuid)|cuid\.cuid2", "cuid2", fixes.RUST_TEXT),
        Maker(r"(?:ulid\.)?Ulid\.(?:new|generate)", "ulid"),
        Maker(rf"{_ANY}Ksuid(?:Ms)?\.(?:new|generate)", "ksuid"),
        Maker(r"xid\.new", "xid"),
        Maker(r"fastrand\.\w+", "random"),
        Maker(rf"rand\.(?:random|rng|thread_rng)|{_ANY}(?:OsRng|SystemRandom)\.\w+|getrandom\.\w+", "secret"),
        Maker(rf"{_ANY}Alphanumeric\.sample_string", "secret"),
        Maker(
            rf"{_ANY}(?:Sha\d\w*|Md5|Blake\w+)\.(?:new|digest)|blake3\.(?:hash|Hasher\.new)|md5\.compute",
            "hash",
        ),
        Maker(rf"{_ANY}(?:Utc|SystemTime)\.now", "timestamp"),
    ),
    "jvm": (
        Maker(r"cn\.hutool\.[\w.]*UUID\.randomUUID", "uuid4"),
        Maker(rf"{_ANY}(?:UUID\.randomUUID|UuidCreator\.getRandomBased)", "uuid4", fixes.JVM_UUID),
        Maker(r"(?:kotlin\.uuid\.)?Uuid\.(?:random|generateV4)", "uuid4", fixes.KOTLIN),
        Maker(rf"{_ANY}IdUtil\.(?:fast|random)UUID", "uuid4", fixes.JVM_TEXT),
        Maker(rf"{_ANY}IdUtil\.(?:simple|fastSimple)UUID", "uuid4", fixes.JVM_HEX),
        Maker(rf"{_ANY}(?:UuidCreator\.getTimeBased|Generators\.timeBasedGenerator)", "uuid1"),
        Maker(rf"{_ANY}UUID\.nameUUIDFromBytes", "uuid3"),
        Maker(rf"{_ANY}(?:UuidCreator\.getTimeOrdered|Generators\.timeBasedReorderedGenerator)", "uuid6"),
        Maker(
            rf"{_ANY}(?:UuidCreator\.getTimeOrderedEpoch\w*|Generators\.timeBasedEpoch\w+|Uuid\.generateV7)",
            "uuid7",
        ),
        Maker(rf"{_ANY}NanoIdUtils\.randomNanoId", "nanoid", fixes.JVM_TEXT, 1),
        Maker(rf"{_ANY}(?:UlidCreator\.get\w+|ULID\.(?:random\w*|nextULID))", "ulid"),
        Maker(rf"{_ANY}(?:TsidCreator\.get\w+|TSID\.(?:fast|Factory\.getTsid\w*)|Tsid\.fast)", "tsid"),
        Maker(rf"{_ANY}(?:KsuidCreator\.get\w+|Ksuid\.newKsuid)", "ksuid"),
        Maker(rf"{_ANY}(?:IdWorker\.getId\w*|IdUtil\.getSnowflake\w*)", "snowflake"),
        Maker(rf"{_ANY}RandomStringUtils\.randomAlphanumeric", "random", fixes.JVM_TEXT, 1),
        Maker(rf"{_ANY}RandomStringUtils\.random\w*", "random", unit=1),
        Maker(rf"{_ANY}(?:SecureRandom(?:\.getInstance\w*)?|RandomStringUtils\.secure\w*)", "secret"),
        Maker(rf"{_ANY}(?:MessageDigest\.getInstance|DigestUtils\.\w+|Hashing\.\w+)", "hash"),
        Maker(r"System\.currentTimeMillis", "timestamp"),
    ),
    "csharp": (
        Maker(r"(?:System\.)?Guid\.NewGuid", "uuid4", fixes.DOTNET),
        Maker(rf"{_ANY}(?:Guid\.CreateVersion7|Uuid\.NewSequential|Uuid7\.New\w+)", "uuid7"),
        Maker(rf"{_ANY}Ulid\.NewUlid", "ulid"),
        Maker(rf"{_ANY}Nanoid\.Generate\w*", "nanoid", unit=1),
        Maker(rf"{_ANY}ObjectId\.GenerateNewId", "objectid"),
        Maker(rf"{_ANY}RandomNumberGenerator\.\w+", "secret"),
        Maker(rf"{_ANY}(?:SHA\d+|MD5)\.(?:HashData|Create)", "hash"),
    ),
    "php": (
        Maker(rf"{_ANY}Uuid\.uuid4", "uuid4", fixes.RAMSEY),
        Maker(rf"{_ANY}Uuid\.v4", "uuid4", fixes.SYMFONY),
        Maker(rf"{_ANY}UuidV4", "uuid4", fixes.SYMFONY_CLASS, no_arguments=True),
        Maker(rf"{_ANY}Str\.uuid", "uuid4", fixes.LARAVEL),
        *(Maker(rf"{_ANY}Uuid\.(?:uuid|v){n}", f"uuid{n}") for n in (1, 5, 6)),
        Maker(rf"{_ANY}(?:(?:Uuid|Str)\.(?:uuid|v)7|UuidV7)", "uuid7"),
        Maker(rf"{_ANY}(?:Str\.ulid|Ulid(?:\.generate)?)", "ulid"),
        Maker(rf"{_ANY}Str\.orderedUuid|uniqid|time|microtime", "timestamp"),
        Maker(rf"{_ANY}Str\.random|str_random", "secret", unit=1),
        Maker(r"random_bytes|openssl_random_pseudo_bytes|random_int", "secret"),
        Maker(r"hash|hash_hmac|md5|sha1", "hash"),
    ),
    "ruby": (
        Maker(r"SecureRandom\.uuid(?:_v4)?|Digest\.UUID\.uuid_v4|Random\.uuid", "uuid4", fixes.RUBY),
        Maker(r"(?:SecureRandom|Random)\.uuid_v7|UUID7\.generate", "uuid7"),
        Maker(r"Digest\.UUID\.uuid_v5", "uuid5"),
        Maker(r"Nanoid\.generate", "nanoid", fixes.RUBY, 1),
        Maker(r"ULID\.generate", "ulid"),
        Maker(r"KSUID\.new", "ksuid"),
        Maker(r"SecureRandom\.hex", "secret", unit=2),
        Maker(r"SecureRandom\.(?:alphanumeric|base\d\d|urlsafe_base64|random_bytes|bytes)", "secret"),
        Maker(r"(?:OpenSSL\.)?Digest\.\w+\.\w*digest", "hash"),
    ),
    "swift": (
        Maker(r"(?:Foundation\.)?(?:NS)?UUID(?:\.init)?", "uuid4", no_arguments=True),
        Maker(r"UUID\.generateRandom|CFUUIDCreate", "uuid4"),
        Maker(r"UUIDV7", "uuid7", no_arguments=True),
        Maker(r"UUID\.(?:v7|uuidV7|version7)", "uuid7"),
        Maker(r"ULID", "ulid", no_arguments=True),
        Maker(r"NanoID\.new", "nanoid", unit=1),
        Maker(r"ProcessInfo\.processInfo\.globallyUniqueString|U?Int(?:32|64)?\.random", "random"),
        Maker(r"SecRandomCopyBytes", "secret"),
        Maker(r"SHA(?:256|384|512)\.hash|Insecure\.(?:MD5|SHA1)\.hash", "hash"),
    ),
}

#: For a function that the project does not define, in any language: its name says what it makes.
BY_NAME = (
    *(Maker(rf"(?i){_ANY}(?:new|gen|generate|random)?_?uuid_?v?{n}", f"uuid{n}") for n in (1, 3, 4, 5, 6, 7)),
    Maker(rf"(?i){_ANY}random_?uuid", "uuid4"),
    Maker(rf"(?i){_ANY}(?:new|gen|generate)?_?nano_?id", "nanoid", unit=1),
    Maker(rf"(?i){_ANY}(?:new|gen|generate)_?ulid", "ulid"),
    Maker(rf"(?i){_ANY}(?:gen|generate|get|new)?_?(?:secure|crypto)_?rand(?:om)?_?{_DRAWN}", "secret"),
    Maker(rf"(?i){_ANY}(?:gen|generate|get|new)?_?rand(?:om)?[_.]?{_DRAWN}", "random"),
    Maker(rf"(?i){_ANY}(?:sha_?(?:1|224|256|384|512)|md5|blake[23]\w?)(?:_?(?:hex|sum|hash))?", "hash"),
)

#: The text of a Prisma `@default(...)`.
PRISMA_DEFAULTS = (
    Maker(r"uuid\(4?\)", "uuid4", fixes.PRISMA),
    Maker(r"uuid\(7\)", "uuid7"),
    Maker(r"cuid\(1?\)", "cuid"),
    Maker(r"cuid\(2\)", "cuid2", fixes.PRISMA),
    Maker(r"nanoid\(\d*\)", "nanoid", fixes.PRISMA, 1),
    Maker(r"ulid\(\)", "ulid"),
)

#: Annotations on a field, which make its ORM fill it. The first that is present decides.
FIELD_MARKS = (
    Maker(r"@UuidGenerator\([^)]*VERSION_7\)", "uuid7"),
    Maker(r"@UuidGenerator\([^)]*VERSION_6\)", "uuid6"),
    Maker(r"@Tsid\b", "tsid"),
    Maker(r"@UuidGenerator(?:\([^)]*(?:RANDOM|AUTO)\)|(?![\w(]))", "uuid4", fixes.HIBERNATE),
    Maker(
        r"@GenericGenerator\([^)]*strategy *= *\"(?:uuid2|org\.hibernate\.id\.UUIDGenerator)\" *\)", "uuid4"
    ),
    Maker(
        r"@GeneratedValue\( *strategy *= *(?:GenerationType\.)?UUID *\)(?!.*@UuidGenerator)",
        "uuid4",
        fixes.HIBERNATE,
    ),
    Maker(
        r"@GeneratedValue(?:\([^),]*AUTO\)|(?![\w(]))(?!.*Generator)(?=.*\bUUID\b)", "uuid4", fixes.HIBERNATE
    ),
    Maker(r"@(?:PrimaryGeneratedColumn|Generated)\([\"']uuid[\"']", "uuid4"),
    # EF Core's providers for MySQL and PostgreSQL make ordered values, depending on their version.
    Maker(
        r"\[DatabaseGenerated\(DatabaseGeneratedOption\.Identity\)\](?=.*\b(?:string|Guid)\b)",
        "uuid4",
        dialect=Dialect.SQLITE,
    ),
    Maker(r"has_secure_token", "secret"),
)

#: Base classes and traits of a library, which fill the primary key.
BASE_MARKS = (
    Maker(r"HasUuids", "uuid7"),
    Maker(r"HasVersion7Uuids", "uuid7"),
    # Despite its name it calls Str::orderedUuid(), which puts the time first.
    Maker(r"HasVersion4Uuids", "timestamp"),
    Maker(r"HasUlids", "ulid"),
    Maker(r"UUIDTable|UUIDModel", "uuid4"),
)


def find_maker(makers: tuple[Maker, ...], name: str) -> Maker | None:
    return next((maker for maker in makers if pattern(maker.pattern).fullmatch(name)), None)
