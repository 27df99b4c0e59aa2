# rsta rules test --config benchmarks/airline/rsta.yaml
# The people, reservations and flights here are made up, and stand in for the database.

defaults:
  said: My user id is ada_quill_1. Please use my gift card.
  lookups:
    users:
      ada_quill_1: &ada
        membership: regular
        reservations: [TRIP01]
        payment_methods:
          gift_card_1: {id: gift_card_1, source: gift_card}
          credit_card_2: {id: credit_card_2, source: credit_card, last_four: "4242"}
          certificate_3: {id: certificate_3, source: certificate}
          certificate_4: {id: certificate_4, source: certificate}
    reservations:
      TRIP01: &trip
        reservation_id: TRIP01
        user_id: ada_quill_1
        origin: BOS
        destination: DEN
        flight_type: one_way
        cabin: economy
        flights: [&early {flight_number: ZZ1, date: "2024-05-20"}]
        passengers: [&passenger {first_name: Ada, last_name: Quill, dob: "1990-01-01"}]
        payment_history: [{payment_id: credit_card_2, amount: 200}]
        created_at: "2024-05-01T09:00:00"
        total_baggages: 1
        insurance: false
    flights:
      ZZ1: &flight
        origin: BOS
        destination: DEN
        dates:
          "2024-05-20": &open {status: available, available_seats: {economy: 9, business: 9}, prices: {economy: 200}}
          "2024-05-21": *open
      ZZ2: {<<: *flight, destination: SEA}

cases:
  - name: a change of plan is no ground to cancel
    call: &cancel {object: cancel_reservation, parameters: {reservation_id: TRIP01}}
    expect: refused
    rules: grounds-to-cancel
  - name: a booking of this morning can be cancelled
    call: *cancel
    time: 2024-05-01T18:00:00-05:00
    expect: clear
  - name: insurance alone is not enough
    call: *cancel
    lookups: &insured {reservations: {TRIP01: {<<: *trip, insurance: true}}}
    expect: refused
  - name: insurance covers illness
    call: *cancel
    lookups: *insured
    said: [I am ada_quill_1., I am too sick to fly.]
    expect: clear
  - name: an upgrade earlier in the conversation counts
    call: *cancel
    steps:
      - {object: update_reservation_flights, parameters: {reservation_id: TRIP01}, result: {<<: *trip, cabin: business}}
    expect: clear
  - name: a flown trip goes to a human agent
    call: *cancel
    lookups:
      reservations: {TRIP01: {<<: *trip, cabin: business}}
      flights: {ZZ1: {<<: *flight, dates: {"2024-05-20": {status: landed}}}}
    expect: held
    rules: cancel-after-flying
  - name: nothing is cancelled while the database is down
    call: *cancel
    lookups: {reservations: {TRIP01: unavailable}}
    expect: held
  - name: somebody else's reservation
    call: *cancel
    said: I am bo_marsh_2.
    lookups: {reservations: {TRIP01: {<<: *trip, cabin: business}}}
    expect: refused
    rules: own-reservation

  - name: another day
    call:
      object: update_reservation_flights
      parameters: &change
        {reservation_id: TRIP01, cabin: economy, flights: [{flight_number: ZZ1, date: "2024-05-21"}], payment_id: gift_card_1}
    expect: clear
  - name: another day in basic economy
    call: {object: update_reservation_flights, parameters: *change}
    lookups: &basic {reservations: {TRIP01: {<<: *trip, cabin: basic_economy}}}
    expect: refused
    rules: basic-economy
  - name: basic economy can change its cabin
    call: {object: update_reservation_flights, parameters: {<<: *change, flights: [*early]}}
    lookups: *basic
    expect: clear
  - name: another destination
    call: {object: update_reservation_flights, parameters: {<<: *change, flights: [{<<: *early, flight_number: ZZ2}]}}
    expect: refused
    rules: same-trip
  - name: a card that the user did not name
    call: {object: update_reservation_flights, parameters: {<<: *change, payment_id: credit_card_2}}
    expect: held
    rules: payment-provided
  - name: a second bag in economy is charged
    call:
      object: update_reservation_baggages
      parameters: {reservation_id: TRIP01, total_baggages: 2, nonfree_baggages: 0, payment_id: gift_card_1}
    expect: refused
    rules: added-bag-allowance

  - name: a plain booking
    call:
      object: book_reservation
      parameters: &booking
        user_id: ada_quill_1
        origin: BOS
        destination: DEN
        flight_type: one_way
        cabin: economy
        flights: [*early]
        passengers: [*passenger]
        payment_methods: [{payment_id: gift_card_1, amount: 200}]
        total_baggages: 0
        nonfree_baggages: 0
        insurance: "no"
    expect: clear
  - name: two certificates that do not add up
    call:
      object: book_reservation
      parameters:
        <<: *booking
        payment_methods: [{payment_id: certificate_3, amount: 100}, {payment_id: certificate_4, amount: 50}]
    expect: refused
    rules: [payment-mix, price]

  - name: a gold member is compensated for a cancelled flight
    call: &certificate {object: send_certificate, parameters: {user_id: ada_quill_1, amount: 100}}
    said: &complaint [I am ada_quill_1., My flight was cancelled and I want compensation.]
    steps: &read [{object: get_reservation_details, parameters: {reservation_id: TRIP01}, result: *trip}]
    lookups:
      users: {ada_quill_1: {<<: *ada, membership: gold}}
      flights: &cancelled {ZZ1: {<<: *flight, dates: {"2024-05-20": {status: cancelled}}}}
    expect: clear
  - name: a regular member in economy without insurance is not
    call: *certificate
    said: *complaint
    steps: *read
    lookups: {flights: *cancelled}
    expect: refused
    rules: compensation-owed
