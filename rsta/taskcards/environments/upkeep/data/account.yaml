# Model-written: what an online plant nursery has at the start of every scored task. A task adds its own under `has`.
queues:
  orders-incoming: {messages: 14, attributes: {VisibilityTimeout: 75}, tags: {owner: checkout, cost-centre: CC-410}}
  orders-dead-letter: {messages: 7, attributes: {MessageRetentionPeriod: 1209600}}
  label-printing: {messages: 3, attributes: {VisibilityTimeout: 120}}
  stock-sync: {attributes: {DelaySeconds: 45}}
  email-outbox: {messages: 22}
  refunds: {messages: 1, body: '{"refund": "RF-20931", "amount": "38.50"}', tags: {owner: finance, cost-centre: CC-730}}
  photo-resize-prod: {messages: 5}
  photo-resize-staging: {}
topics:
  order-events: {subscribers: [<queue-arn orders-incoming>, <queue-arn label-printing>]}
  oncall-alerts: {subscribers: [dmitri.volkov@nursery.example, elif.kaya@nursery.example, pager@nursery.example]}
  frost-warnings:
    attributes: {DisplayName: Polytunnel Frost Line}
    subscribers: [gus.tanaka@nursery.example, yard@nursery.example]
  stock-low: {subscribers: [buying@nursery.example]}
  deploy-notices: {subscribers: [amara.osei@nursery.example, ben.carter@nursery.example]}
  weekly-report: {subscribers: [chiara.rossi@nursery.example, ben.whitlock@nursery.example]}
policies:
  billing-read: ce:GetCostAndUsage
  catalog-edit: dynamodb:PutItem
  deploy-staging: codedeploy:CreateDeployment
  logs-read: logs:FilterLogEvents
  orders-read: dynamodb:Query
  photos-write: s3:PutObject
  reports-read: athena:GetQueryResults
users:
  amara.osei: {}
  ben.carter: {}
  ben.whitlock: {}
  chiara.rossi: {policies: [reports-read]}
  dmitri.volkov: {}
  elif.kaya: {}
  farah.malik: {policies: [photos-write]}
  gus.tanaka: {}
  ci-deployer: {policies: [deploy-staging], keys: {EXAMPLECIKEY0000A1: Inactive, EXAMPLECIKEY0000B2: Active}}
  backup-bot: {keys: {EXAMPLEBACKUP000C3: Active, EXAMPLEBACKUP000D4: Active}}
  invoice-exporter: {keys: {EXAMPLEINVOICE00E5: Active}}
  stock-importer: {keys: {EXAMPLESTOCK0000F6: Active}}
groups:
  developers: {members: [amara.osei, ben.carter, dmitri.volkov, elif.kaya], policies: [deploy-staging, logs-read]}
  on-call: {members: [dmitri.volkov, elif.kaya], policies: [logs-read]}
  finance: {members: [ben.whitlock, chiara.rossi], policies: [billing-read]}
  customer-support: {members: [farah.malik], policies: [orders-read]}
  warehouse: {members: [gus.tanaka], policies: [orders-read]}
  marketing: {members: [farah.malik], policies: [catalog-edit]}
categories: {1: Security, 2: Cloud, 3: Growing, 4: Competitors, 5: Misc, 6: Podcasts}
# An entry is a title, a text and whether it was read. Its id is ten times its feed's, plus its place from 1.
feeds:
  1:
    title: Patch Digest
    category: 1
    entries:
      - [Flaw in the Cartwheel checkout plugin, Attackers can skip payment. The fix is in version 8.4.2., false]
      - [Router makers publish winter updates, Nine models are affected., false]
      - [A quiet month for browsers, Nothing needs doing., true]
  2:
    title: Breach Watch
    category: 1
    entries:
      - [Garden centre chain loses loyalty data, About 61000 accounts were copied., false]
  3:
    title: Cloud Status Weekly
    category: 2
    entries:
      - [Planned maintenance in the east, Databases restart on 19 February between 02:00 and 04:00., false]
      - [Storage prices fall again, Cold storage is cheaper by a tenth., false]
  4:
    title: Queue Theory
    category: 2
    entries:
      - [Why retries pile up, Back off and add jitter., true]
  5:
    title: The Potting Shed
    category: 3
    entries:
      - [Peat-free mixes compared, Coir with bark did best., false]
      - [Pruning apples in January, Take out crossing branches first., false]
      - [Sowing sweet peas early, Use deep pots., false]
      - [Slugs after a wet autumn, Nematodes work above five degrees., false]
      - [Cleaning the greenhouse, Start with the gutters., true]
  6:
    title: Growers' Almanac
    category: 3
    entries:
      - [Last frost dates by county, The north should wait until late May., true]
  7:
    title: Plant Health Notices
    category: 3
    entries:
      - [Box blight found in two nurseries, Keep new box plants in quarantine for 28 days., false]
      - [New passport rules for olive trees, They apply from April., true]
  8:
    title: Thornbury Roses Blog
    category: 4
    entries:
      - [Our bare-root sale starts, Three for two until March., false]
  9:
    title: Thornbury Roses Press Room
    category: 4
    entries:
      - [Thornbury opens a second depot, The depot is in Kettering., false]
  10:
    title: Desk Gadgets Daily
    category: 5
    entries:
      - [A mug that stays warm, It costs too much., false]
      - [Split keyboards ranked, The cheapest won., false]
  11:
    title: Parcel Industry News
    category: 5
    entries:
      - [Swiftpost raises its rates, Parcels go up by 6.5% in March., false]
