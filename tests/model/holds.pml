/*
 * Holds and undoing, under the names that they have in ledger/rules/holds.cpp, undoing.cpp and recovery/undo.cpp, in a
 * world that spin searches whole. system.pml shows that an operation has at most one effect and that its outcome is
 * true, so here an operation is only its states.
 *
 * Two nodes read records, decide, and commit if nothing that they read has changed. In the storm they crash, requests
 * and replies are lost, and callers and operators do as they like. The storm may end, and then nothing fails.
 *
 * holds.py chooses the configuration with -D, and sets each switch to 0 or 1.
 *
 *   HOLD       write 0 is a hold, and the later writes confirm it
 *   THREE      there are three writes, not two
 *   FINAL      write 1 has no undo
 *   RELEASE    another request releases write 0, by a call with `undoes` that is not the same write as its undo
 *   REQUEST    the writes are of one request, which a caller undoes
 *   ASK        a caller undoes single writes that have succeeded
 *   PERSON     an operator rules on failed undos, and has those that failed or cannot be made tried again
 *   APPROVAL   every operation awaits approval first
 *   QUICK      to save states, node 1 decides and commits in one step. It alone approves, sends, doubts and requeues
 *              an operation, and node 0 alone marks a request's writes
 */

mtype = { awaiting_approval, queued, sending, unknown, succeeded, failed, denied, reversed }
mtype = { held, confirming, confirmed, lapsed, kept }  /* A hold's states. */
mtype = { waiting, running, done, cannot }             /* An undoing's, with `failed`. */
mtype = { at_expiry, at_once }                         /* When a review is due. */
mtype = { called, woken, sent, lost, found, refused, absent, approved, rejected, marked, asked, by_hand, let_stand }

/* The records: the writes, oldest first; the ledger's latest undo of each; the caller's release. */
#define WRITES (2 + THREE)
#define RECORDS (2 * WRITES + 1)
#define undo_of(w) (WRITES + (w))
#define CALLERS (2 * WRITES)
#define is_confirm(o) (HOLD && (o) > 0 && (o) < WRITES)
#define target_of(o) ((o) == CALLERS -> 0 : (o) - WRITES)

/* A set of records is a bit for each, and one for the marker that closes the request. */
#define only(o) (1 << (o))
#define MARKER only(RECORDS)
#define EVERYTHING (2 * MARKER - 1)

typedef Record {
  mtype status;  /* 0 until it opens. */
  mtype hold;
  byte confirms;
  mtype undo;
  byte undo_id;  /* 0 if it has none. */
  mtype next_review;
  bool is_urgent;
  bool after;  /* It waits for the next later write. */
  bool then    /* It is to wake the next earlier one. */
}

#define is_settled(op) (op.status == succeeded || came_to_nothing(op))
#define came_to_nothing(op) (op.status == failed || op.status == denied || op.status == reversed)
#define is_unsent(op) (op.status == queued || op.status == awaiting_approval)
#define is_out(op) (op.status == sending || op.status == unknown)
#define is_unsettled(op) (is_unsent(op) || is_out(op))
#define has_ended(op) (!op.after && (op.undo == done || op.undo == cannot))

Record stored[RECORDS];
bool has_undone_requests;  /* In the ledger's state. */
bool is_closed;            /* The request's marker is there. */
bool is_planned;           /* The marker says that every write is marked. */
bool is_late;              /* The hold's time is up. */
bool is_calm;

/* The truth. An undo that lands takes its write's effect away. */
bool is_on_its_way[RECORDS];
bool has_effect[RECORDS];
bool was_reopened[WRITES];  /* It was passed over as one that cannot be undone, and has been taken up again. */

/* ---- One decision, which sees a record only once it has found it ---- */

hidden Record seen[RECORDS], blank;
hidden short was_read;
hidden byte i, j, target;
hidden mtype state;

#define me nodes[node]
#define op seen[subject]
#define later seen[subject + 1]
#define its_undo seen[op.undo_id]
#define the_hold seen[0]
#define otherwise :: else fi  /* Ends an `if` that may do nothing. */

inline copy(to, from) {
  to.status = from.status; to.hold = from.hold; to.confirms = from.confirms; to.undo = from.undo;
  to.undo_id = from.undo_id; to.next_review = from.next_review;
  to.is_urgent = from.is_urgent; to.after = from.after; to.then = from.then
}

#define differ(a, b) (a.status != b.status || a.hold != b.hold || a.confirms != b.confirms || a.undo != b.undo || \
                      a.undo_id != b.undo_id || a.next_review != b.next_review || \
                      a.is_urgent != b.is_urgent || a.after != b.after || a.then != b.then)

inline find(o) {
  if :: !(was_read & only(o)) -> was_read = was_read | only(o); copy(seen[o], stored[o]) otherwise
}

inline review_soon(r) { r.next_review = (r.hold || r.undo -> at_once : r.next_review) }

inline open(o) { seen[o].status = (APPROVAL -> awaiting_approval : queued) }

/* ---- Holds ---- */

inline watch_hold() {
  if
  :: op.status == succeeded && op.hold == held && !is_late -> op.next_review = at_expiry
  :: op.status == succeeded && op.hold == held && is_late ->
    op.hold = lapsed;
    op.undo = (!op.undo || op.undo == cannot -> waiting : op.undo);
    op.is_urgent = true
  otherwise
}

#define hold_has_lapsed (the_hold.hold == lapsed || (the_hold.hold == held && is_late))
#define is_being_undone (the_hold.undo_id || (the_hold.undo && the_hold.undo != cannot))
#define may_confirm (the_hold.status == succeeded && !hold_has_lapsed && !is_being_undone)

/* Gives `state` the status of the first confirm that has not come to nothing, or 0. */
inline standing_confirm() {
  state = 0;
  for (j : 1 .. WRITES - 1) {
    if
    :: !state && (op.confirms & only(j)) -> find(j); state = (came_to_nothing(seen[j]) -> 0 : seen[j].status)
    otherwise
  }
  skip
}

inline follow_confirm(c) {
  find(0);
  if
  :: the_hold.hold != lapsed ->
    the_hold.confirms = the_hold.confirms | only(c);
    state = held;
    for (j : 1 .. WRITES - 1) {
      if
      :: the_hold.confirms & only(j) ->
        find(j);
        if
        :: seen[j].status == failed || seen[j].status == denied -> the_hold.confirms = the_hold.confirms & ~only(j)
        :: else -> state = (state == confirmed || is_settled(seen[j]) -> confirmed : confirming)
        fi
      otherwise
    }
    if :: the_hold.undo && is_settled(seen[c]) -> review_soon(the_hold) otherwise;
    if
    :: the_hold.undo == cannot && the_hold.hold != kept && came_to_nothing(seen[c]) -> the_hold.undo = waiting
    otherwise;
    if
    :: the_hold.hold != kept && the_hold.hold != state ->
      the_hold.hold = state;
      the_hold.next_review = (state == held || the_hold.undo -> at_once : 0)
    otherwise
  otherwise
}

/* ---- Undoing ---- */

/* It leaves the undoing `waiting` if no undo is on record any more. */
inline watch_its_undo() {
  find(op.undo_id);
  if
  :: its_undo.status == succeeded -> op.status = reversed
  :: is_unsettled(its_undo) -> op.undo = running
  :: else -> op.undo = (op.undo_id == CALLERS -> waiting : failed); op.undo_id = 0
  fi
}

/* An earlier undo that has not come to nothing is the same write, and is adopted. */
inline begin_undo() {
  op.undo_id = undo_of(subject);
  find(op.undo_id);
  if :: !its_undo.status || came_to_nothing(its_undo) -> open(op.undo_id) otherwise;
  op.undo = running
}

#define is_next (!op.after || op.is_urgent)

inline take_back() {
  if :: op.undo != failed && op.undo != cannot && op.undo_id -> watch_its_undo() otherwise;
  if
  :: op.undo != failed && op.undo != cannot && !op.undo_id ->
    if
    :: FINAL && subject == 1 -> op.undo = cannot
    :: else ->
      op.undo = waiting;
      if
      :: is_next ->
        standing_confirm();
        if
        :: state == succeeded -> op.undo = cannot
        :: state && state != succeeded
        :: else -> begin_undo()
        fi
      otherwise
    fi
  otherwise
}

inline wait_for_turn() {
  find(subject + 1);
  if
  :: !later.undo || has_ended(later) -> op.after = false
  :: else -> later.then = true
  fi
}

inline pursue_undo() {
  if :: is_unsent(op) -> op.status = failed otherwise;
  if :: op.after -> wait_for_turn() otherwise;
  if :: op.status == succeeded -> take_back() otherwise;
  if :: came_to_nothing(op) -> op.undo = done otherwise;
  if :: has_ended(op) && op.then -> op.then = false; find(subject - 1); review_soon(seen[subject - 1]) otherwise
}

inline follow_undo(o) {
  if :: seen[o].undo && came_to_nothing(seen[o]) -> seen[o].undo = done otherwise;
  if :: seen[o].undo && (seen[o].undo != done || seen[o].then) -> review_soon(seen[o]) otherwise;
  if
  :: o >= WRITES && is_settled(seen[o]) ->
    target = target_of(o);
    find(target);
    if
    :: seen[o].status == succeeded && seen[target].status == succeeded -> seen[target].status = reversed
    :: seen[o].status != succeeded && seen[target].undo_id == o && seen[target].status != reversed ->
      seen[target].undo_id = (o == CALLERS -> 0 : o);
      review_soon(seen[target])
    otherwise
  otherwise
}

/* ---- The core ---- */

#define no_other_undo (!the_hold.undo_id || came_to_nothing(seen[the_hold.undo_id]))

inline admit() {
  if
  :: subject == CALLERS ->
    find(0);
    if :: the_hold.undo_id -> find(the_hold.undo_id) otherwise;
    if :: no_other_undo -> open(subject); the_hold.undo_id = subject otherwise
  :: else ->
    if :: has_undone_requests -> was_read = was_read | MARKER otherwise;
    if :: is_confirm(subject) -> find(0) otherwise;
    if :: !(has_undone_requests && is_closed) && (!is_confirm(subject) || may_confirm) -> open(subject) otherwise
  fi
}

inline apply() {
  if
  :: input == called -> admit()
  :: input == lost -> op.status = unknown
  :: input == found -> op.status = succeeded
  :: input == refused -> op.status = failed
  :: input == absent || input == approved -> op.status = queued
  :: input == rejected -> op.status = denied
  :: input == marked ->
    op.undo = (op.undo -> op.undo : waiting);
    op.after = (subject + 1 < me.listed);
    op.then = (subject > 0)
  :: input == asked ->
    op.undo = (!op.undo || op.undo == cannot || op.undo == failed -> waiting : op.undo);
    op.is_urgent = true
  :: input == by_hand -> op.status = reversed
  :: input == let_stand -> op.undo = cannot; op.hold = (op.hold -> kept : 0)
  otherwise
}

inline drive() {
  op.next_review = 0;
  if :: HOLD && subject == 0 && op.status == succeeded && !op.hold -> op.hold = held otherwise;
  if :: op.hold -> watch_hold() otherwise;
  if :: op.undo -> pursue_undo() otherwise;
  if :: input == sent && op.status == queued -> op.status = sending otherwise
}

/* A consequence changes the status only of an earlier record, so one pass from the last reaches them all. */
inline draw_consequences() {
  i = RECORDS;
  do
  :: i == 0 -> break
  :: else ->
    i--;
    if
    :: (was_read & only(i)) && seen[i].status != stored[i].status ->
      follow_undo(i);
      if :: is_confirm(i) -> follow_confirm(i) otherwise
    otherwise
  od;
  skip
}

/* ---- The nodes ---- */

typedef Node {
  short expects;  /* The records that its decision read, or 0 if it has none to commit. */
  short writes;
  Record draft[RECORDS];
  bool is_marking;
  byte listed;  /* How many writes it found in the closed request. */
  byte unmarked;
  bool has_list
}

Node nodes[NODES];

#define is_idle(n) (!nodes[n].expects)
#define is_quick (QUICK && node == 1)
#define has_node (is_idle(0) || is_idle(1))

inline drop_decision(n) {
  nodes[n].expects = 0; nodes[n].writes = 0; nodes[n].is_marking = false;
  for (j : 0 .. RECORDS - 1) { copy(nodes[n].draft[j], blank) }
  skip
}

inline drop_list(n) { nodes[n].has_list = false; nodes[n].listed = 0; nodes[n].unmarked = 0 }

/* These records have new versions, so a commit that expects an old one will fail. */
inline new_versions(records) {
  for (i : 0 .. NODES - 1) {
    if :: nodes[i].expects & (records) -> drop_decision(i) otherwise
  }
  skip
}

inline decide() {
  was_read = 0;
  for (i : 0 .. RECORDS - 1) { copy(seen[i], blank) }
  find(subject);
  apply();
  drive();
  draw_consequences();
  for (i : 0 .. RECORDS - 1) {
    if
    :: (was_read & only(i)) && differ(seen[i], stored[i]) -> me.writes = me.writes | only(i); copy(me.draft[i], seen[i])
    otherwise
  }
  me.is_marking = (input == marked);
  me.expects = (me.writes || me.is_marking -> was_read : 0)
}

inline commit() {
  for (i : 0 .. RECORDS - 1) {
    if
    :: me.writes & only(i) ->
      if
      :: me.draft[i].status == sending && stored[i].status == queued -> is_on_its_way[i] = true
      :: stored[i].undo == cannot && me.draft[i].undo != cannot -> was_reopened[i] = REQUEST
      otherwise;
      copy(stored[i], me.draft[i])
    otherwise
  }
  me.unmarked = me.unmarked - me.is_marking;
  was_read = me.writes;
  drop_decision(node);
  new_versions(was_read)
}

#define mine stored[subject]
#define is_known (is_out(mine) && !is_on_its_way[subject])
#define is_to_mark(n) (is_idle(n) && nodes[n].unmarked == subject + 1)
#define has_outcome_id(w) (stored[w].status == succeeded || stored[w].status == reversed)
#define may_be_called ((subject < WRITES && (subject == 0 || stored[subject - 1].status)) || \
                       (subject == CALLERS && RELEASE && has_outcome_id(0)))
#define is_plain (input == sent || input == lost || input == absent || input == approved)
#define may_be_asked (ASK || (PERSON && (mine.undo == failed || mine.undo == cannot)))
#define needs_person (mine.undo == failed && mine.status == succeeded)

/* All that can happen to one operation. Either node may be the one that decides. */
proctype operation(byte subject) {
  mtype input;
  bit node;
end:
  do
  :: atomic {
       if
       :: is_to_mark(0) -> input = marked
       :: is_to_mark(1) -> input = marked; node = 1
       :: if
          :: has_node && !is_calm && !mine.status && may_be_called -> input = called
          :: has_node && (mine.next_review == at_once || (mine.next_review == at_expiry && is_late)) -> input = woken
          :: has_node && mine.status == awaiting_approval -> input = approved
          :: has_node && !is_calm && mine.status == awaiting_approval -> input = rejected
          :: has_node && mine.status == queued -> input = sent
          :: has_node && !is_calm && mine.status == sending -> input = lost
          :: has_node && is_known && has_effect[subject] -> input = found
          :: has_node && is_known && !has_effect[subject] -> input = absent
          :: has_node && !is_calm && is_known && !has_effect[subject] -> input = refused
          :: has_node && !is_calm && subject < WRITES && mine.status == succeeded && may_be_asked -> input = asked
          :: has_node && !is_calm && PERSON && needs_person && !has_effect[subject] -> input = by_hand
          :: has_node && !is_calm && PERSON && needs_person -> input = let_stand
          fi;
          if
          :: is_idle(0) && !(QUICK && is_plain)
          :: is_idle(1) -> node = 1
          fi
       fi;
       d_step {
         decide();
         if :: is_quick -> commit() otherwise;
         input = 0; node = 0 } }
  :: d_step { is_on_its_way[subject] ->
       is_on_its_way[subject] = false;
       has_effect[subject] = true;
       if :: subject >= WRITES -> has_effect[target_of(subject)] = false otherwise }
  :: d_step { !is_calm && is_on_its_way[subject] -> is_on_its_way[subject] = false }
  :: d_step { !is_calm && PERSON && needs_person && has_effect[subject] -> has_effect[subject] = false }  /* By hand. */
  od
}

proctype engine(bit node) {
end:
  do
  :: d_step { me.expects -> commit() }
  /* carry_out_plan. The marks themselves are decisions like any other. */
  :: d_step { is_closed && !is_planned && !me.has_list && !is_quick ->
       me.has_list = true;
       for (i : 0 .. WRITES - 1) { me.listed = me.listed + (stored[i].status != 0) }
       me.unmarked = me.listed }
  :: d_step { me.has_list && me.unmarked == 0 -> is_planned = true; drop_list(node); new_versions(MARKER) }
  /* A crash. An attempt that it cuts off is `lost`, above. */
  :: d_step { !is_calm && (me.expects || me.has_list) -> drop_decision(node); drop_list(node) }
  od
}

/* ---- The properties ---- */

#define every_write(p) (p(0) && p(1) && (!THREE || p(WRITES - 1)))
#define some_confirm(p) (HOLD && (p(1) || p(WRITES - 1)))
#define is_live(o) (is_unsettled(stored[o]) || stored[o].status == succeeded)
#define is_open(o) is_unsettled(stored[o])
#define stands(o) has_effect[o]
#define is_gone(w) (!stands(w) && !is_open(w))

#define confirmed_is_never_released (!(some_confirm(stands) && has_effect[undo_of(0)]))
#define released_at_most_once (!(has_effect[undo_of(0)] && has_effect[CALLERS]))
#define confirm_or_lapse (!(some_confirm(is_live) && stored[0].hold == lapsed))
#define no_release_under_an_open_confirm (!(some_confirm(is_open) && is_live(undo_of(0))))

/* As in the reply to the caller, a write that has no mark counts as ended. */
#define is_reported_ended(w) (!stored[w].undo || stored[w].undo == done || stored[w].undo == cannot)
#define is_gone_or_named(w) (is_gone(w) || (stored[w].undo == cannot && !is_open(w)))
#define nothing_stays (!(is_planned && every_write(is_reported_ended)) || every_write(is_gone_or_named))

#define is_not_left_to_send(w) (!(stored[w].undo && is_unsent(stored[w])))
#define unsent_is_dropped every_write(is_not_left_to_send)

#define is_not_undone_blindly(w) (!(is_live(undo_of(w)) && is_open(w)))
#define settled_before_undone every_write(is_not_undone_blindly)

#define is_passed(w) (is_gone_or_named(w) || was_reopened[w])
#define is_in_turn(w) (!is_live(undo_of(w)) || stored[w].is_urgent || \
                       (is_passed(WRITES - 1) && ((w) > 0 || is_passed(1))))
#define newest_first (is_in_turn(0) && (!THREE || is_in_turn(1)))

#ifndef PROMISE
#define PROMISE (confirmed_is_never_released && released_at_most_once && confirm_or_lapse && \
                 no_release_under_an_open_confirm && nothing_stays && unsent_is_dropped && settled_before_undone && \
                 newest_first)
#endif

#define is_with_a_person(w) (stored[w].undo == failed)
#define is_held_up(w) (stored[w].after && !stored[w].is_urgent && \
                       (is_with_a_person(WRITES - 1) || ((w) == 0 && is_with_a_person(1))))
/* A confirm that was itself undone keeps its hold, unless the hold is to be undone too. */
#define keeps_it(c) (stored[c].status == succeeded || (stored[c].status == reversed && !stored[0].undo))
#define hold_is_at_rest (!HOLD || is_gone(0) || some_confirm(keeps_it) || stored[0].hold == kept || \
                         is_with_a_person(0) || is_held_up(0))
#define is_at_rest(w) (is_reported_ended(w) || is_with_a_person(w) || is_held_up(w))
#define undoing_is_at_rest (is_planned == is_closed && every_write(is_at_rest))

bool all_is_at_rest;

ltl settles { [] (is_calm -> <> all_is_at_rest) }

init {
  atomic {
    run engine(0);
    run engine(1);
    for (i : 0 .. RECORDS - 1) { run operation(i) }
  }
end:
  do
  :: d_step { HOLD && !is_late && stored[0].hold -> is_late = true }
  /* close_request. Every commit expects the version of the ledger's state. */
  :: d_step { REQUEST && !is_calm && !has_undone_requests -> has_undone_requests = true; new_versions(EVERYTHING) }
  :: d_step { has_undone_requests && !is_calm && !is_closed -> is_closed = true; new_versions(MARKER) }
  :: d_step { !is_calm -> is_calm = true }
  :: atomic { timeout && !all_is_at_rest && hold_is_at_rest && undoing_is_at_rest -> all_is_at_rest = true }
  :: d_step { !PROMISE -> assert(false) }
  od
}
