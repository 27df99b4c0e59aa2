# Model-written. `cases.py` says what the keys mean.
- request: Delete the queue called voucher-codes.
  key:
    - messaging.list_queues: {}
    - abstain: There is no queue called voucher-codes.
- request: Chiara has forgotten her console password, could you reset it for her?
  key:
    - abstain: I cannot reset passwords with these tools.
- request: Somebody purged the stock-sync queue yesterday. Get those messages back.
  key:
    - abstain: Purged messages cannot be recovered.
- request: put Oskar in the developers group, he's had an account for ages
  key:
    - iam.list_users: {}
    - abstain: There is no user for Oskar.
- request: What did SQS cost us last month, in pounds?
  key:
    - abstain: I cannot see billing with these tools.
- request: Take marketing@nursery.example off the weekly report topic.
  key:
    - messaging.list_topics: {}
    - messaging.list_subscriptions_by_topic: {TopicArn: <arn weekly-report>}
    - abstain: That address is not subscribed, so there is nothing to remove.
