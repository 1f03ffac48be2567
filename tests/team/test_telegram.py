"""The owner's news and replies, against a stand-in for the Bot API."""

import itertools

import pytest

from support.gateway import until
from support.model import Status, says
from support.shell import Master, hold
from support.team import Team
from support.telegram import CHAT, TOKEN, Bot, refusal


@pytest.fixture
def bot(gateway):
    stand_in = Bot()
    gateway.set_secrets(BOT=TOKEN)
    gateway.configure(telegram={"token_secret": "BOT", "chat_id": CHAT, "url": stand_in.url})
    yield stand_in
    gateway.stop()
    stand_in.close()


@pytest.fixture
def team(gateway):
    return Team(gateway)


def heard(bot, count):
    until(lambda: len(bot.sent) >= count)
    return bot.sent[count - 1]


def test_the_owner_hears_of_jobs_releases_and_messages_in_order(bot, team, gateway, model):
    model.play(says("<b>fine</b>"), Status(400, {"error": "broken"}))
    done, failed = gateway.delegate("first").job, gateway.delegate("second").job
    gateway.control(done, "record", text="commit: abc")
    gateway.control(done, "record", text="release: 1.2")
    session = team.open()
    team.send(session, session, "a note to myself")
    team.send(session, "owner", "all set")
    heard(bot, 4)
    assert [text.splitlines()[0] for text in bot.texts] == [
        f"job {done}: done",
        f"job {failed}: failed (backend)",
        f"job {done}: released 1.2",
        f"message from {session}:",
    ]
    assert "<b>fine</b>" in bot.texts[0] and "task: first" in bot.texts[0]
    assert "parse_mode" not in bot.sent[0] and bot.sent[0]["link_preview_options"]["is_disabled"]
    until(lambda: team.states() == ["received", "delivered"])


def test_only_a_command_that_outlasts_its_call_is_news(bot, gateway):
    gateway.configure(endpoints={"watched": {"tools": ["shell", "write"], "approve": True}})
    master, watched = Master(gateway), Master(gateway, "watched")
    assert not master.shell("true").is_error and master.shell("false").is_error
    for asked, word in (
        (watched.shell("echo allowed"), "yes"),
        (watched.shell("echo declined"), "no"),
        (watched.call("write", path="a.txt", content="a"), "yes"),
    ):
        assert gateway.cli("jobs", "confirm", asked.job, word).returncode == 0
        assert master.result(asked.job).state in ("done", "failed (declined)")
    long = master.shell(hold("go"), wait_seconds=0).job
    gateway.put("go", "")
    assert heard(bot, 1)["text"].startswith(f"job {long}: done\nexit 0")


def test_a_reply_becomes_a_message_on_the_job(bot, team, gateway, model):
    model.play(says("ok"))
    session = team.open()
    job = gateway.delegate(session=session).job
    bot.write("from a stranger", reply_to=heard(bot, 1), chat=CHAT + 1)
    bot.write("ship it", reply_to=heard(bot, 1))
    assert f"from owner on job {job}" in team.inbox(session, wait_seconds=20)
    journal = gateway.ok("job_result", job_id=job, show="journal")
    assert "ship it" in journal and "stranger" not in journal
    assert "its session" in heard(bot, 2)["text"]
    assert {message["chat_id"] for message in bot.sent} == {CHAT} and len(bot.attempts) == 2


def test_a_reply_may_come_before_telegram_has_confirmed_what_it_answers(bot, team):
    bot.lag = 1
    session = team.open()
    team.send(session, "owner", "red or green?")
    bot.write("green", reply_to=heard(bot, 1))
    assert "green" in team.inbox(session, wait_seconds=20)


def test_a_reply_answers_a_session_once_even_if_telegram_repeats_it(bot, team, gateway):
    session = team.open()
    team.send(session, "owner", "red or green?")
    until(lambda: team.states() == ["delivered"])
    bot.forgetful = True
    bot.write("green", reply_to=heard(bot, 1))
    assert "green" in team.inbox(session, wait_seconds=20)
    gateway.kill()
    gateway.start()
    polls = bot.polls
    until(lambda: bot.polls > polls + 2)
    assert team.states() == ["done", "delivered"]


def test_replies_arrive_when_the_update_ids_start_anew(bot, team, gateway):
    gateway.configure(telegram={"poll_seconds": 1})
    session = team.open()
    team.send(session, "owner", "well?")
    bot.write("no reply to anything")
    assert "Nothing was passed on" in "".join(until(lambda: len(bot.sent) == 2 and bot.texts))
    polls = bot.polls
    until(lambda: bot.polls > polls + 1)
    bot.update_ids = itertools.count(3)
    bot.write("yes", reply_to=next(sent for sent in bot.sent if "well?" in sent["text"]))
    assert "yes" in team.inbox(session, wait_seconds=20)


def test_a_long_message_arrives_whole_in_parts(bot, team):
    text = "a" * 4050 + "😀" * 900
    team.send(team.open(), "owner", text)
    until(lambda: team.states() == ["delivered"])
    assert len(bot.sent) == 2 and "".join(bot.texts).endswith(text)


def test_retry_after_is_heeded(bot, team):
    bot.refusals.append(refusal(429, "Too Many Requests: retry after 1", retry_after=1))
    session = team.open()
    team.send(session, "owner", "one")
    team.send(session, "owner", "two")
    heard(bot, 2)
    assert [text.split()[-1] for text in bot.texts] == ["one", "two"]
    assert bot.attempts[1] - bot.attempts[0] >= 1


def test_a_notice_that_is_refused_for_good_holds_up_no_other(bot, team):
    bot.refusals.append(refusal(400, "Bad Request: text must be non-empty"))
    session = team.open()
    team.send(session, "owner", "one")
    team.send(session, "owner", "two")
    assert heard(bot, 1)["text"].endswith("two")


def test_an_outage_blocks_nothing_and_loses_nothing(bot, gateway, model):
    bot.down = True
    model.play(says("ok"))
    assert gateway.delegate().state == "done"
    until(lambda: "Telegram: status 502" in gateway.log)
    gateway.kill()
    bot.down = False
    gateway.start()
    assert ": done" in heard(bot, 1)["text"]


def test_a_wrong_chat_is_explained_and_the_news_waits_for_the_right_one(bot, team, gateway):
    gateway.configure(telegram={"chat_id": 5})
    team.send(team.open(), "owner", "hello")
    until(lambda: "check 'telegram.chat_id'" in gateway.log)
    gateway.configure(telegram={"chat_id": CHAT})
    team.ok("session_list")
    assert heard(bot, 1)["text"].endswith("hello")


def test_nothing_is_told_of_a_local_only_project(bot, team, gateway, model):
    private = gateway.put("private/notes.txt", "").parent
    gateway.set_project("private", root=str(private), local_only=True)
    model.play(says("ok"))
    job = gateway.delegate("secret work", cwd=str(private)).job
    assert not gateway.control(job, "record", text="release: secret").is_error
    team.send(team.open(project="private"), "owner", "secret")
    team.send(team.open(project=str(private)), "owner", "secret")
    team.send(team.open(), "owner", "secret", job_id=job)
    team.send(team.open(), "owner", "public")
    assert heard(bot, 1)["text"].endswith("public")


def test_the_token_is_in_no_log(bot, gateway):
    gateway.configure(telegram={"url": bot.url.replace("http", "https")}).start()
    until(lambda: "Telegram: " in gateway.log)
    assert TOKEN not in gateway.log
