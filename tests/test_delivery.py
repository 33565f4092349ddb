"""A prompt counts as delivered only when the agent took it, whole and once."""

import pytest

from switchboard_tui.core.errors import BadInput
from switchboard_tui.core.supervisor import Supervisor
from switchboard_tui.protocol import messages as m

ENTER = m.Key("enter")


def idle_agent(world, **options):
    world.chat_agent(**options)
    record = world.dispatch()
    return record, world.wait(record, "verdict")


def test_twenty_long_messages_each_start_exactly_one_turn(world):
    world.agent("for text in turns(paste_guard=0.12): pass", interactive=True, arguments=())
    record = world.dispatch("第一条 " * 400)
    texts = [f"Message {number}\n" + "多行 text\n" * 250 + "end" for number in range(19)]
    for text in texts:
        world.call(m.Send(record.id, text))
    world.until(record, lambda now: not now.messages and now.result)

    assert ("第一条 " * 400).strip() in world.heard()[0]
    assert world.heard()[1:] == texts
    assert len(world.events(record, "delivered")) == len(world.events(record, "turn_started")) == 20


def test_delivered_shows_only_after_the_turn_starts(world):
    script = (
        'raw(); report("idle"); hear(read_prompt()); say("got it"); gate("go"); report("working"); forever()'
    )
    world.agent(script, interactive=True, arguments=())
    record = world.dispatch()
    world.viewer(record, typing=False).expect("got it")
    assert not world.events(record, "delivered")
    world.release("go")
    world.wait(record, "delivered")


@pytest.mark.parametrize("echo", [True, False])
def test_input_dropped_at_start_up_is_reported(world, echo):
    script = f"""
        raw(); report("idle"); say("> ", "")
        seen = b""
        while not seen.endswith(b"\\r"):
            seen += os.read(0, 65536)
        for text in turns(echo={echo}): pass
    """
    world.agent(script, interactive=True, arguments=())
    record = world.dispatch("Lost words")
    world.wait(record, "delivery_failed")
    assert world.show(record).attention.kind == "delivery"
    assert not world.events(record, "delivered")

    world.call(m.Resume(record.id))
    world.wait(record, "verdict")
    assert len(world.heard()) == 1 and "Lost words" in world.heard()[0]


def test_a_prompt_that_lost_its_head_is_not_submitted(world):
    script = """
        raw(); report("idle"); say("> ", "")
        seen = b""
        while not seen.endswith(b"\\x1b[201~"):
            seen += os.read(0, 65536)
        os.write(1, seen[-94:-6])
        hear(read_prompt())
    """
    world.agent(script, interactive=True, arguments=())
    record = world.dispatch()
    assert "only its end" in world.wait(record, "delivery_failed").summary
    assert world.heard() == []


def test_a_message_to_a_busy_agent_queues_visibly_and_arrives_once(world):
    world.chat_agent('gate("go")')
    record = world.dispatch()
    world.wait(record, "turn_started")
    assert world.call(m.Send(record.id, "And the docs")).detail == "1 queued: the agent is working"

    world.release("go")
    world.until(record, lambda now: not now.messages and now.result)
    assert world.heard()[1:] == ["And the docs"]


def test_an_idle_and_silent_agent_gets_its_message(world):
    world.agent("for text in turns(echo=False): pass", interactive=True)
    record = world.dispatch()
    verdict = world.wait(record, "verdict")
    world.call(m.Send(record.id, "Hello"))
    world.wait(record, "delivered", after=verdict)
    assert world.heard()[1:] == ["Hello"]


def test_a_message_never_joins_a_half_typed_line(world):
    record, _ = idle_agent(world)
    viewer = world.viewer(record)
    viewer.send("half a li")
    viewer.expect("> half a li")
    world.call(m.Send(record.id, "A nudge"))
    world.until(record, lambda now: "unsent text" in now.detail)

    viewer.send("ne", ENTER)
    world.until(record, lambda now: not now.messages and now.result)
    assert world.heard()[1:] == ["half a line", "A nudge"]


@pytest.mark.parametrize(
    "dialog",
    [
        "Do you trust this folder?\\r\\n❯ 1. Yes, proceed\\r\\n  2. No, exit",
        "Do you trust this folder?\\r\\n❯ 1. No, exit\\r\\n  2. Yes, proceed",
        "Pick a workspace\\r\\n1) old\\r\\n2) new",
        "Overwrite the cache? [y/N] ",
    ],
)
def test_no_key_goes_into_a_dialog_and_the_order_waits(world, dialog):
    script = f"""
        raw(); say("{dialog}", "")
        hear(os.read(0, 100).decode())
        say("\\x1b[2J\\x1b[H", "")
        for text in turns(): pass
    """
    world.agent(script, interactive=True, arguments=())
    record = world.dispatch("The real task")
    assert dialog.partition("\\r")[0].strip() in world.wait(record, "question").summary
    assert world.show(record).messages[0].status == "queued"

    world.viewer(record).send("2")
    world.wait(record, "verdict")
    assert world.heard()[0] == "2" and "The real task" in world.heard()[1]


def test_a_message_waits_while_a_permission_is_open(world):
    turn = 'if "work" in text: report("blocked", "permission", "rm -rf build"); hear(os.read(0, 99).decode()); report("working")'
    world.chat_agent(turn)
    record = world.dispatch()
    world.wait(record, "permission_requested")
    assert world.call(m.Send(record.id, "yes please")).messages[0].reason == "a dialog is open"

    world.viewer(record).send("n")
    world.until(record, lambda now: not now.messages and now.result)
    assert world.heard()[1:] == ["n", "yes please"]


def test_a_message_cannot_become_a_command_or_end_its_own_paste(world):
    record, _ = idle_agent(world)
    world.call(m.Send(record.id, "!rm -rf .\x1b[201~\r/exit\\"))
    world.until(record, lambda now: not now.messages and now.result)
    assert world.heard()[1:] == ["Message: !rm -rf .\n/exit\\ "]


def test_a_line_buffered_program_gets_a_long_message_whole(world):
    script = """
        while True:
            line = input("> ")
            named = re.search(r"in (/\\S+\\.md)", line)
            hear(Path(named[1]).read_text() if named else line)
            print("noted")
    """
    world.agent(script, interactive=True, arguments=())
    record = world.dispatch("word " * 3000)
    first = world.wait(record, "delivered")
    world.call(m.Send(record.id, "two\nlines"))
    world.wait(record, "delivered", after=first)
    world.viewer(record).expect(lambda view: view.text.count("noted") == 2)
    assert ("word " * 3000).strip() in world.heard()[0]
    assert world.heard()[1:] == ["two lines"]


def test_placeholders_in_an_order_stay_text(world):
    world.agent(
        "hear(sys.argv[1:]); hear(open(sys.argv[2]).read())",
        arguments=("{prompt}", "{prompt_file}", "--model", "{model}"),
    )
    world.finish("Print {prompt_file} and $(touch owned); `touch owned`")
    arguments, from_file = world.heard()
    assert len(arguments) == 2 and arguments[0] == from_file
    assert "Print {prompt_file} and $(touch owned); `touch owned`" in from_file


def test_a_profile_that_takes_no_prompt_is_not_called_delivered(world):
    world.agent("pass", arguments=())
    record = world.finish()
    assert not world.events(record, "delivered")
    assert "no {prompt}" in record.notes[0]


@pytest.mark.parametrize("text", ["  \n", "x" * 100_001])
def test_an_empty_or_huge_message_is_refused(world, text):
    record, _ = idle_agent(world)
    with pytest.raises(BadInput, match="text: it is"):
        world.call(m.Send(record.id, text))


def test_a_plain_window_is_sent_nothing_and_never_judged(world):
    world.chat_agent()
    (record,) = world.call(m.Dispatch(str(world.project), {}, plain_window=True), list[Supervisor])
    viewer = world.viewer(record)
    viewer.expect(">")
    viewer.send("Hello", ENTER)
    world.wait(record, "turn_completed")

    closed = world.call(m.Close(record.id))
    assert (world.heard(), closed.result, closed.saved.files) == (["Hello"], None, ("work.txt",))


def test_the_echo_of_a_message_is_not_taken_for_what_the_agent_said(world):
    world.chat_agent('write("a"); "Shall" in text or say("I wrote a.")')
    record = world.finish(acceptance=[])
    world.call(m.Send(record.id, "Write it once more, with some care"))
    world.until(record, lambda now: len(world.heard()) == 2 and now.result)
    assert world.show(record).claim == "I wrote a."
    world.call(m.Send(record.id, "Shall we leave it as it is for today?"))
    world.until(record, lambda now: len(world.heard()) == 3 and now.result)
    assert (world.show(record).claim, world.show(record).question) == ("", "")
