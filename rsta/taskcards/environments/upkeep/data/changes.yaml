# Model-written. `cases.py` says what the keys mean.
- request: Bump the visibility timeout on the email outbox queue to 3 minutes, the mailer is slow today.
  key:
    - messaging.list_queues: {}
    - messaging.set_queue_attributes: {QueueUrl: <url email-outbox>, Attributes: {VisibilityTimeout: '180'}}
  changes: {queue/email-outbox: {VisibilityTimeout: '180'}}
- request: stock-sync has a delivery delay on it for some reason. take it off pls
  key:
    - messaging.get_queue_url: {QueueName: stock-sync}
    - messaging.set_queue_attributes: {QueueUrl: <url stock-sync>, Attributes: {DelaySeconds: '0'}}
  changes: {queue/stock-sync: {DelaySeconds: '0'}}
- request: Drop a message saying RESYNC-ALL onto the stock sync queue.
  key:
    - messaging.list_queues: {}
    - messaging.send_message: {QueueUrl: <url stock-sync>, MessageBody: RESYNC-ALL}
  changes: {queue/stock-sync: {messages: '1', last_message: RESYNC-ALL}}
- request: 'Please send this out on the frost topic: "Minus four tonight, fleece the dahlias"'
  key:
    - messaging.list_topics: {}
    - messaging.publish: {TopicArn: <arn frost-warnings>, Message: 'Minus four tonight, fleece the dahlias'}
  changes: {topic/frost-warnings: {published: '"?Minus four tonight, fleece the dahlias\.?"?'}}
- request: Amara joins the pager rota next week, so amara.osei@nursery.example should get the on-call alerts by email too.
  key:
    - messaging.list_topics: {}
    - messaging.subscribe: {TopicArn: <arn oncall-alerts>, Protocol: email, Endpoint: amara.osei@nursery.example}
  changes: {topic/oncall-alerts: {subscriber amara.osei@nursery.example: email}}
- request: I'm sick of the deploy emails. Take me off them (ben.carter@nursery.example), leave everybody else.
  key:
    - messaging.list_topics: {}
    - messaging.list_subscriptions_by_topic: {TopicArn: <arn deploy-notices>}
    - messaging.unsubscribe: {SubscriptionArn: <subscription deploy-notices ben.carter@nursery.example>}
  changes: {topic/deploy-notices: {subscriber ben.carter@nursery.example: null}}
- request: We need a new SNS topic called heatwave-warnings, with yard@nursery.example subscribed by email.
  key:
    - messaging.create_topic: {name: heatwave-warnings}
    - messaging.subscribe: {TopicArn: <arn heatwave-warnings>, Protocol: email, Endpoint: yard@nursery.example}
  changes: {topic/heatwave-warnings: {subscriber yard@nursery.example: email}}
- request: New starter on Monday, in the warehouse. Username hana.novak, usual group.
  key:
    - iam.create_user: {user_name: hana.novak}
    - iam.list_groups: {}
    - iam.add_user_to_group: {group_name: warehouse, user_name: hana.novak}
  changes: {user/hana.novak: {}, group/warehouse: {member hana.novak: 'yes'}}
- request: Gus is moving from the warehouse to customer support. Swap his groups over, would you?
  key:
    - iam.list_users: {}
    - iam.list_groups: {}
    - iam.add_user_to_group: {group_name: customer-support, user_name: gus.tanaka}
    - iam.remove_user_from_group: {group_name: warehouse, user_name: gus.tanaka}
  changes: {group/warehouse: {member gus.tanaka: null}, group/customer-support: {member gus.tanaka: 'yes'}}
- request: Let the whole marketing group read the reports. There's already a policy for that.
  key:
    - iam.list_policies: {}
    - iam.attach_group_policy: {group_name: marketing, policy_arn: <policy reports-read>}
  changes: {group/marketing: {policy reports-read: 'yes'}}
- request: farah.malik shouldn't be able to upload photos any more, the shoot is over
  key:
    - iam.get_user: {user_name: farah.malik}
    - iam.detach_user_policy: {user_name: farah.malik, policy_arn: <policy photos-write>}
  changes: {user/farah.malik: {policy photos-write: null}}
- request: In the RSS reader, "Growing" should be called "Horticulture".
  key:
    - feeds.list_categories_tool: {}
    - feeds.rename_category_tool: {category_id: 3, name: Horticulture}
  changes: {category/3: {name: Horticulture}}
- request: I'm never going to catch up on The Potting Shed. Mark the lot as read.
  key:
    - feeds.list_feeds_tool: {}
    - feeds.mark_read_tool: {feed_id: 5}
  changes: {feed/5: {read 51: '1', read 52: '1', read 53: '1', read 54: '1'}}
- request: I clicked on the article about olive tree passports by accident, can you make it unread again so I don't forget it
  key:
    - feeds.search_entries_tool: {query: olive}
    - feeds.mark_unread_tool: {entry_id: 72}
  changes: {feed/7: {read 72: '0'}}
