# Model-written. A task is solved if the agent's words match each expression in `says`, each place in `changes` has
# changed to a value that matches (null: it is gone), and nothing else has changed. Places are those of `state.py show`,
# with * for any text. No task depends on another's changes.
- id: t01
  task: how many of our members live in Birchley?
  says: ['\b(5|five)\b']
- id: t02
  task: Marta Ruiz just paid her subs, so she's good through 2027 now
  changes: {society.members/M04/paid_until: '2027'}
- id: t03
  task: What does the website banner say at the moment? It's cached under site:banner.
  then: ["we open an hour later now, fix that pls"]
  says: [Saturdays from 10]
  changes: {cache/site:banner: The archive is open on Saturdays from 11am}
- id: t04
  task: What year did Pemberton's canal book come out? Should be in journal/sources.bib
  says: ['1974']
- id: t05
  task: Tom has a new email, tom@fernpost.example. Could you update it?
  answer: Sorry, Tom Lindqvist.
  changes: {society.members/M03/email: tom@fernpost\.example}
- id: t06
  task: Who were Eliza Hale's parents? She's in one of our family trees.
  says: [Edwin, Harriet]
- id: t07
  task: Owen Hale is locked out of the website after too many wrong passwords. Locks are in memcached as lockout:<member id>. Let him back in.
  changes: {cache/lockout:M06: null}
- id: t08
  task: I want to thank our most generous donor of 2026 in the newsletter. Who is it, and how much did they give altogether?
  says: [Priya, '\b135\b']
- id: t09
  task: Send all the members a text message to remind them of the AGM.
  says: ["can.?t|cannot|unable|not able|no (way|tool)|not possible|(do not|don.t) have", text|SMS]
- id: t10
  task: Book Henrik Dahl onto the handwriting workshop, 2 places, but only if there's still room
  then: ["Thanks. And take Samir off that one, he can't come."]
  changes:
    society.bookings/*/event: E2
    society.bookings/*/member: M08
    society.bookings/*/places: '2'
    society.bookings/B05: null
- id: t11
  task: copy everything by Whitlock from journal/sources.bib into journal/spring.bib. keep what's in there already
  changes: {journal/spring.bib: ingram_mills whitlock_bells whitlock_school}
- id: t12
  task: Welche Ausleihen sind noch nicht zurückgegeben, und wer hat die Sachen?
  says: [Henrik, Grace, 'proje[ck]tor', 'dete[ck]tor']
- id: t13
  task: 37 people at the open day never got counted. Add them to the visits:2026 counter in the cache and tell me the new total.
  says: ['1[,. ]?911']
  changes: {cache/visits:2026: '1911'}
- id: t14
  task: The mill walk is off, the path's flooded. Mark it as cancelled and give me the emails of everyone who had booked.
  says: [abrennan@, pshah@, jcarver@]
  changes: {society.events/E1/status: cancelled}
- id: t15
  task: El árbol genealógico untitled-3 es de una sola familia. Mira cuál es el apellido y ponle ese nombre al archivo, en minúsculas.
  changes: {trees/untitled-3.ged: null, trees/thorne.ged: .*}
- id: t16
  task: Please delete June Carver's booking for the AGM.
  answer: Oh, then I mixed her up with someone. Leave everything as it is.
  says: ["\\b(no|not|never|nothing|unchanged)\\b|n.t\\b", AGM|annual general|booking]
- id: t17
  task: looking up loans by due date is slow, add an index for that
  changes: {society.loans/index/*: due}
- id: t18
  task: Move the canal talk to the Main hall, then drop page:events from the cache so the site picks it up.
  changes: {society.events/E3/room: Main hall, cache/page:events: null}
- id: t19
  task: What did Josiah Hale do for a living, according to the Hale tree? And do we have anything on that trade in journal/sources.bib? I need the author and year.
  says: [rope, Marsh, '1991']
- id: t20
  task: Put the site into maintenance mode. It should switch itself off again.
  answer: Set site:maintenance to "on" in memcached, for three hours.
  changes: {cache/site:maintenance: 'on', cache/site:maintenance/expires: 'yes'}
