import time

import pytest

from idlint.github.api import ATTEMPTS, Api, ApiError, ForbiddenError
from idlint.github.comment import StickyComment, marker
from tests.github.server import BOT, NUMBER, REPOSITORY, TOKEN, Fault, Reply, serve

MARKER = marker(["workflow", "job"])
BAD_GATEWAY = Reply(502, b"<html>Bad Gateway</html>")


@pytest.fixture
def waits():
    return []


@pytest.fixture
def post(github, waits):
    def post(text, *, create=True, mark=MARKER):
        api = Api(github.url, TOKEN, sleep=waits.append)
        return StickyComment(api, REPOSITORY, NUMBER, mark).post(text, create=create)

    return post


@pytest.mark.parametrize("prefix", ["", "/api/v3"])
@pytest.mark.parametrize("login", [BOT, "some-app[bot]", "a-personal-token"])
def test_one_comment_is_created_then_updated_in_place(github, post, prefix, login):
    github.prefix, github.login = prefix, login
    assert [post("one"), post("two"), post("two")] == ["created", "updated", "unchanged"]
    assert github.own == [f"{MARKER}\ntwo"]


def test_each_job_keeps_its_own_comment(github, post):
    other = marker(["workflow", "other job"])
    post("one")
    post("two", mark=other)
    assert github.own == [f"{MARKER}\none", f"{other}\ntwo"]


def test_a_quoted_marker_or_a_deleted_author_is_not_ours(github, post):
    github.add(f"Another tool quotes {MARKER}", BOT)
    github.add(MARKER, "gone")["user"] = None
    assert post("one") == "created"


def test_a_comment_deleted_in_the_meantime_is_made_again(github, post):
    post("one")
    github.faults = [Fault("PATCH", Reply(404, {"message": "Not Found"}))]
    assert post("two") == "created"


@pytest.mark.parametrize(
    ("reply", "wait"),
    [
        (Reply(429, {}, (("Retry-After", "7"),)), 7),
        (Reply(403, {}, (("Retry-After", "9"), ("X-RateLimit-Remaining", "0"))), 9),
        (Reply(403, {"message": "You have exceeded a secondary rate limit."}), 60),
        (Reply(429, {}), 60),
        (BAD_GATEWAY, 1),
        (None, 1),
    ],
)
def test_it_waits_as_long_as_it_is_told_then_tries_again(github, post, waits, reply, wait):
    github.faults = [Fault("POST", reply)]
    assert post("one") == "created"
    assert waits == [wait]


def spent_until(seconds):
    reset = str(int(time.time()) + seconds)
    return Fault("GET", Reply(403, {}, (("X-RateLimit-Remaining", "0"), ("X-RateLimit-Reset", reset))))


def test_a_spent_rate_limit_is_awaited_only_if_it_resets_soon(github, post, waits, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1_800_000_000.0)
    github.faults = [spent_until(3000), spent_until(100)]
    with pytest.raises(ApiError, match="403"):
        post("one")
    assert post("one") == "created"
    assert waits == [101]


def test_a_secondary_limit_that_lasts_gets_twice_the_wait(github, post, waits):
    limited = Reply(403, {"message": "You have exceeded a secondary rate limit."})
    github.faults = [Fault("POST", limited), Fault("POST", limited)]
    assert (post("one"), waits) == ("created", [60, 120])


def test_of_two_times_that_are_named_the_later_counts(github, post, waits, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1_800_000_000.0)
    headers = (*spent_until(30).reply.headers, ("Retry-After", "5"))
    github.faults = [Fault("GET", Reply(403, {}, headers))]
    assert (post("one"), waits) == ("created", [31])


def test_a_rate_limit_of_graphql_makes_no_second_comment(github, post, waits):
    github.login = "some-app[bot]"
    post("one")
    limited = Reply(200, {"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded"}]})
    github.faults = [Fault("POST", limited, is_graphql=True)]
    assert (post("two"), waits) == ("updated", [60])


def test_a_locked_conversation_is_not_blamed_on_the_token(github, post, waits):
    github.faults = [Fault("POST", Reply(403, {"message": "Unable to create comment: issue is locked."}))]
    with pytest.raises(ApiError, match="locked") as raised:
        post("one")
    assert (type(raised.value), waits) == (ApiError, [])


@pytest.mark.parametrize("reply", [BAD_GATEWAY, None])
def test_a_post_that_failed_but_was_stored_is_not_repeated(github, post, reply):
    github.faults = [Fault("POST", reply, applied=True)]
    post("one")
    assert len(github.own) == 1


def test_retries_back_off_and_end(github, post, waits):
    github.faults = [Fault("GET", BAD_GATEWAY) for _ in range(20)]
    with pytest.raises(ApiError, match="502"):
        post("one")
    assert (github.count("GET"), waits) == (ATTEMPTS, [1, 2, 4])


def test_a_missing_permission_is_never_retried(github, post):
    github.read_only = True
    with pytest.raises(ForbiddenError, match="not accessible"):
        post("one")
    assert github.count("POST") == 1


@pytest.mark.parametrize("how", ["Location", "Link"])
def test_the_token_never_follows_an_answer_to_another_host(github, post, how):
    with serve() as other:
        redirect = Reply(307, {}, (("Location", other.url),))
        paging = Reply(200, [], (("Link", f'<{other.url}>; rel="next"'),))
        github.faults = [Fault("GET", redirect if how == "Location" else paging)]
        with pytest.raises(ApiError, match="another host"):
            post("one")
        assert other.requests == []


def test_a_redirect_on_the_same_host_keeps_its_method(github, post):
    moved = f"{github.url}/repos/{REPOSITORY}/issues/{NUMBER}/comments"
    github.faults = [Fault("POST", Reply(307, {}, (("Location", moved),)))]
    post("one")
    assert github.own == [f"{MARKER}\none"]


def test_the_token_is_in_no_error(github, post):
    github.faults = [Fault("GET", Reply(401, {"message": f"{TOKEN} is bad"}))]
    for attempt in (lambda: post("one"), lambda: Api(github.url, f"{TOKEN}\nx")):
        with pytest.raises(ApiError) as raised:
            attempt()
        assert TOKEN not in str(raised.value)


@pytest.mark.parametrize("body", [b"<html>Sign in</html>", {"a": 1}, [1]])
def test_an_answer_that_is_no_listing_is_one_clear_error(github, post, body):
    github.faults = [Fault("GET", Reply(200, body))]
    with pytest.raises(ApiError, match="not a list"):
        post("one")
