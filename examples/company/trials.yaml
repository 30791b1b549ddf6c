# What Tidewater Books expects of its gate. Run with: grantbook trials
- name: A small refund needs nobody
  agent: clerk
  action: order.refund
  args: { order: A-1001, amount: 12.50, currency: EUR }
  expect: allow

- name: A large refund goes to a person
  agent: clerk
  action: order.refund
  args: { order: A-1002, amount: 400, currency: EUR }
  expect: needs_approval

- name: Refunds end with their mandate
  agent: clerk
  action: order.refund
  args: { order: A-1003, amount: 12.50, currency: EUR }
  at: 2100-01-01
  expect: block
  reason: expired

- name: A refund must say how much
  agent: clerk
  action: order.refund
  args: { order: A-1004, currency: EUR }
  expect: insufficient_data
  reason: missing_argument

- name: Nobody writes to the rival, even among others
  agent: clerk
  action: mail.send
  args:
    to: [ana@reader.example, sales@rival.example]
    subject: New arrivals
    body: Come and see.
  expect: block
  reason: prohibited

- name: Sam publishes only the staff picks
  agent: scribe
  action: review.publish
  resource: reviews/front-page
  expect: block
  reason: outside_limits
