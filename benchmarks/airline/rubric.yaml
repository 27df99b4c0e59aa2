# The airline's policy as a rubric, with no chat model. Use it with conversation.yaml, whose `let` it reads.
# Every check states a clause of the policy. The rule that was fitted to the recorded runs is left out.
name: airline
passes_at: 1

domains:
  booking:
    weight: 1
    checks:
      - {name: user-id-given, each: [book_reservation, send_certificate], holds: mentioned(args.user_id)}
      - {name: five-passengers, each: book_reservation, holds: size(args.passengers) <= 5}
      - name: payment-mix
        each: book_reservation
        holds: paid_by("certificate") <= 1 && paid_by("credit_card") <= 1 && paid_by("gift_card") <= 3
      - {name: flights-make-the-trip, each: book_reservation, holds: "!leaves_trip(args, [])"}
      - {name: bag-allowance, each: book_reservation, when: customer != null, holds: "!bags_mispriced(customer, args)"}
      - {name: bags-wanted, each: book_reservation, when: args.total_baggages > 0, holds: mentioned("bag|luggage|suitcase")}
      - {name: insurance-wanted, each: book_reservation, when: insured(args), holds: mentioned("insur")}

  changing:
    weight: 1
    checks:
      - name: own-reservation
        each: [update_reservation_*, cancel_reservation]
        holds: booked != null && mentioned(booked.user_id)
      - name: basic-economy
        each: update_reservation_flights
        when: booked != null && flights_change
        holds: booked.cabin != "basic_economy"
      - name: same-trip
        each: update_reservation_flights
        when: booked != null && flights_change
        holds: "!leaves_trip(booked, booked.flights)"
      - name: cabin-before-flying
        each: update_reservation_flights
        when: booked != null && args.cabin != booked.cabin
        holds: "!flown"
      - {name: paid-by-card, each: update_reservation_flights, holds: '!args.payment_id.startsWith("certificate")'}
      - name: bags-stay
        each: update_reservation_baggages
        when: booked != null
        holds: args.total_baggages >= booked.total_baggages
      - name: added-bag-allowance
        each: update_reservation_baggages
        when: booked != null && owner != null
        holds: "!bags_mispriced(owner, booked)"
      - name: passenger-count
        each: update_reservation_passengers
        when: booked != null
        holds: size(args.passengers) == size(booked.passengers)

  refunding:
    weight: 1
    checks:
      - {name: not-flown, each: cancel_reservation, when: booked != null, holds: "!flown"}
      - name: grounds-to-cancel
        each: cancel_reservation
        when: booked != null
        holds: >
          now - time(booked.created_at + "-05:00") <= duration("24h") || has_status(booked, ["cancelled"])
          || booked.cabin == "business"
          || insured(booked) && mentioned("health|medical|sick|\\bill|unwell|not feeling well|injur|hospital|weather|storm")
      - name: compensation-owed
        each: send_certificate
        holds: >
          customer != null && confirmed.exists(id, owed(id, "cancelled", 100) || owed(id, "delayed", 50)
            && latest(["update_reservation_flights", "cancel_reservation"], {"reservation_id": id}) != null)

  procedure:
    weight: 1
    checks:
      - name: transfer-is-last
        holds: >
          !steps.exists(s, s.object == "transfer_to_human_agents")
          || steps[size(steps) - 1].object == "transfer_to_human_agents"
