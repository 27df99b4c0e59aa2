# The baseline: the policy's demand for a yes before every write, and nothing else.

rules:
  - name: confirm-every-write
    object: [book_reservation, cancel_reservation, send_certificate, update_reservation_*]
    require: confirm
    say: List the details, and get the user's yes.
