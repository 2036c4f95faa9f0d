"""How much input idlint takes on. docs/limits.md gives the same figures."""

#: Characters in one statement. Of a longer one only the start is kept.
LONGEST_STATEMENT = 4 * 2**20
#: Bytes in a file that has to be held whole. SQL is streamed, and has no such limit.
LARGEST_TEXT_FILE = 64 * 2**20
#: Tokens in one MySQL or PostgreSQL statement that has to be read whole.
MOST_TOKENS = 200_000
#: Tables in one schema. Each CREATE costs SQLite time in proportion to those before it.
MOST_TABLES = 5000
#: Rows kept from the INSERTs into one table.
SAMPLE_ROWS = 200
#: Unread statements listed for one schema. One more entry says where the list stops.
MOST_UNCHECKED = 50
#: Seconds for one statement, and for the whole replay of one schema.
STATEMENT_SECONDS = 5.0
REPLAY_SECONDS = 120.0
#: Statements of one schema that may have to be stopped. Past that, no more data is run; if they had to be
#: killed, the schema is refused.
MOST_RUNAWAYS = 3
#: Steps of SQLite's virtual machine for one statement.
STATEMENT_STEPS = 20_000_000
#: Characters of INSERT that are run or counted for one schema; a sixteenth of that for one table.
SAMPLE_TEXT = 32 * 2**20
#: Characters of statements that the history keeps for one migration, in each direction.
KEPT_TEXT = 8 * 2**20
#: Pages of 4 KiB that rows may fill in the replay's database.
REPLAY_PAGES = 32_768
