from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import product

import pytest

from core.records.tables import Action, Answer, Flag, FlagState
from matcher.entries import remove_entry
from review import accounts
from review.gate import VerdictError, give_verdict
from tests.support import records


def answer(database, flag, user, verdict=Answer.SAME):
    with suppress(VerdictError), database.write() as session:
        give_verdict(session, flag.id, user, verdict, now=1)


@pytest.mark.parametrize("required", [1, 2, 3])
def test_every_order_of_answers_acts_only_on_enough_different_people_saying_same(required, database):
    users, expected = records.add_users(database, "a", "b", "c"), set()
    for who, answers in product(["aaa", "aab", "aba", "abc"], product(Answer, repeat=3)):
        flag = records.add_flag(database, required)
        for name, verdict in zip(who, answers, strict=True):
            answer(database, flag, users["abc".index(name)], verdict)
        first_answers = [answers[who.index(name)] for name in dict.fromkeys(who)]
        if first_answers[:required] == [Answer.SAME] * required:
            expected.add(flag.id)
    assert sorted(action.flag_id for action in records.rows(database, Action)) == sorted(expected)


def test_reviewers_acting_at_once_give_one_action(database):
    users, flag = records.add_users(database, *"abcdefgh"), records.add_flag(database)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda user: answer(database, flag, user), users))
    assert len(records.rows(database, Action)) == 1
    assert len(records.rows(database, Flag)[0].verdicts) == 2


def test_removing_and_adding_a_user_does_not_give_them_a_second_verdict(database):
    (user,), flag = records.add_users(database, "a"), records.add_flag(database)
    answer(database, flag, user)
    with database.write() as session:
        accounts.remove_user(session, accounts.find_user(session, "a"))
    answer(database, flag, records.add_users(database, "A")[0])
    assert records.rows(database, Action) == []


def test_a_flag_of_a_removed_entry_cannot_be_confirmed(database):
    (user,), flag = records.add_users(database, "a"), records.add_flag(database, verdicts=1)
    with database.write() as session:
        remove_entry(session, flag.entry_id, 0)
    answer(database, flag, user)
    assert (records.rows(database, Flag)[0].state, records.rows(database, Action)) == (FlagState.CANCELLED, [])
