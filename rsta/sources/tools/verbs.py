"""General English, Chinese and shell vocabulary for telling a tool that reads from one that writes."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


FETCHES = _words("""
    get retrieve describe show read fetch find inspect obtain enumerate explain summarize summarise analyze analyse
    compare calculate calc compute estimate predict detect identify determine discover locate browse explore examine
    recommend suggest
""")
"""Only ever verbs, so the words after one name what is read."""

READS = FETCHES | _words("""
    list search lookup look query view display check count preview forecast validate parse translate classify measure
    solve decode encode multiply divide subtract sum geocode diagnose assess recognize recognise recall peek
    scrape extract lint think audit trace see wait visualize visualise simulate investigate
    cat ls pwd grep rg head tail wc du df ps stat diff blame whoami whois nslookup dig echo ping uname uptime printenv
""")

YIELDS = _words("return provide give report print answer offer filter")
"""They open the descriptions of reads, but a write returns something too."""

READ_NOUNS = _words("""
    status info information detail details history stats statistics summary overview metadata metrics logs health
    version schema usage help docs documentation tree exists weather news prices latest current recent
    trending popular analysis analytics insights calculator finder viewer checker
""")

INFORMATION = READ_NOUNS | _words("list lists data content contents number results whether description recommendations")

PLAIN_DESTROYS = _words("""
    delete del remove erase destroy purge wipe truncate overwrite replace cancel revoke terminate kill prune flush
    discard expunge uninstall evict forget shred cleanup teardown pay buy sell withdraw donate redeem liquidate send
    publish submit notify rm rmdir unlink
""")
"""Verbs that rule out a read wherever they stand in a name."""

_WRITING_VERBS = _words("""
    create add insert append prepend upsert update modify edit alter set put write save persist upload download move
    rename duplicate clone make enable disable activate deactivate start stop resume pause suspend install configure
    register enroll assign approve deny reject decline accept confirm acknowledge ack dismiss join leave follow
    subscribe login logout logon logoff signin signout signup authenticate authorize authorise connect disconnect
    apply execute exec invoke eval perform launch spawn click navigate mark manage toggle generate regenerate sync
    synchronize restore revert undo redo reboot shutdown deploy provision allocate migrate initialize init initiate
    setup attach detach mute ban kick dispatch enqueue dequeue consume pop increment decrement incr decr increase
    decrease adjust rotate renew refresh resize crop compress decompress zip ingest abort finalize finish promote
    demote escalate delegate hide fill press drag hover scroll turn ignite engage retry replay rebase amend squash
    memorize remember populate inject convert resolve format verify expire invalidate interact operate
    transform optimize organize fix repair compile compose mutate cordon drain taint annotate reconcile expose reindex
    acquire bump reduce raise lower flip transition swipe tap replenish vacuum compact instantiate
    mkdir mv cp touch chmod chown ln tee dd sed cd ssh scp rsync curl wget sudo bash sh
""")

WRITING_NOUNS = _words("""
    drop clear reset clean void refund charge purchase order book reserve transfer trade swap bid checkout payout
    wire burn mint post reply email mail tweet sms broadcast forward dial push merge rollback exchange
    run call request trigger open close lock block pin star like vote rate react comment commit pull fork stash stage
    tag label flag link share invite grant schedule place store record log import export copy change patch upgrade
    downgrade backup dump snapshot capture build release scale switch select use archive trash complete end sign
    deposit fund stake claim play skip type load mount bind index train render draw paint sort test scan crawl track
    watch control process handle return print take message text issue file draft note plan bookmark favorite snooze
    split group cache seed power boot install update download upload set start stop edit sync deploy login setup
    provide give report answer offer filter
""")
"""Verbs that write, but that as often name a thing: get_order, list_runs, commit_search."""

_REPEATABLE = _WRITING_VERBS | PLAIN_DESTROYS | WRITING_NOUNS
_DERIVED = {prefix + verb for prefix in ("re", "un", "de", "auto") for verb in _REPEATABLE} - {"design", "reset"}
WRITES = _WRITING_VERBS | PLAIN_DESTROYS | _DERIVED
"""Verbs that write, and that are verbs when they open or end a name."""
PLAIN_WRITES = WRITES - WRITING_NOUNS
"""Those of them that seldom name a thing anywhere."""

PHRASAL_WRITES = frozenset(f"{verb} {end}" for verb in ("check", "log", "sign") for end in ("in", "out", "off"))
RESHAPES = _words("return provide give report print answer offer filter convert format transform organize sort")
"""What a read may do with its result."""
DELIVERS = RESHAPES | _words("download export generate render resolve verify test load use select run perform")
"""What an HTTP GET may be said to do without changing the service."""

HARMLESS_WITH = {
    "convert": _words("""
        time timezone timezones timestamp date unit units currency currencies temperature celsius fahrenheit length
        weight distance volume speed measurement number numbers hex binary decimal base coordinates color colour
        string case miles kilometers meters liter liters gallon gallons
    """),
    "resolve": _words("domain dns hostname ip address url uri handle symbol library package"),
    "format": _words("date time number string currency json"),
    "verify": _words("signature checksum hash whether if syntax"),
    "generate": _words("random uuid"),
    "perform": _words("search searches lookup calculation calculations analysis arithmetic retrieval check"),
    "execute": _words("search"),
    "run": _words("search"),
    "log": _words("git"),
}
"""Verbs that write, unless their object is one of these."""

HARMFUL_WITH = {
    "extract": _words("archive zip tar tarball"),
    "fetch": _words("git origin"),
    "translate": _words("object element"),
    "check": _words("checkbox checklist radio"),
    "list": _words("sale"),
    "show": _words("notification toast dialog popup"),
    "display": _words("notification toast dialog popup message"),
    "ping": _words("user member"),
}
"""Verbs that read, unless their object is one of these."""

RUNS = _words("run execute exec perform query")
PROGRAMS = _words("sql cypher graphql gremlin sparql statement command cmd script shell javascript mutation")
"""Text that may do anything when it is run."""

DATABASES = _words("database db mysql postgres postgresql sqlite mssql mariadb oracle duckdb snowflake bigquery")
CHANGES_DATA = _words("insert update delete drop alter create write modify")

_SIDE_EFFECTS = _words("""
    create delete remove save write store mark clear reset overwrite send update insert modify download upload
    install start consume acknowledge persist move archive execute ingest
""")
"""What reads are apt to do on the side."""

FILLERS = _words("""
    a an the this that it tool function endpoint api method action operation use used useful is can will you your
    to for allows allow lets let helps help enables users user agent agents need needs want wants please call
    designed should be of way ability simple bulk batch also just only then first always quick by default ,
""")
"""Words that may stand before a description's verb."""

HEADINGS = _words("description purpose summary")
"""Labels after which the description proper starts."""
ALSO = _words("also will optionally automatically may permanently")
DENIALS = _words("not no never without cannot can't doesn't won't don't nor")
DETERMINERS = _words("a an the it them all any each its their this one new")

CHINESE_READS = _words("""
    获取 查询 搜索 查找 检索 列出 列举 读取 查看 显示 展示 返回 计算 统计 分析 检查 检测 识别 解析 翻译 预测 推荐 比较
    对比 浏览 预览 估算 提取 换算 判断 獲取 查詢 搜尋 讀取 取得 顯示 計算
""")
CHINESE_WRITES = _words("""
    删除 移除 清空 清除 清理 销毁 覆盖 替换 取消 撤销 撤回 终止 重置 卸载 支付 付款 购买 买入 卖出 下单 退款 转账 提现
    预订 发送 发布 推送 提交 回复 转发 刪除 發送 購買
    创建 新建 新增 添加 增加 插入 写入 更新 修改 编辑 设置 保存 存储 上传 下载 导入 导出 移动 复制 重命名 启动 停止
    重启 开启 关闭 打开 启用 禁用 安装 部署 执行 运行 登录 登出 注册 生成 标记 点击 同步 合并 绑定 管理 操作 控制 切换
    创作 绘制 建立 創建 儲存 設定 執行 登入
""")

LOOKS_UP = FETCHES | {"search", "list"}
UNMISTAKABLE = WRITES | LOOKS_UP | {"query"}


def _forms(verb: str) -> tuple[str, ...]:
    """The third person and the participle. Forms that no one writes do no harm."""
    ending = "es" if verb.endswith(("s", "sh", "ch", "x", "o")) else "s"
    third = verb[:-1] + "ies" if verb[-1] == "y" and verb[-2] not in "aeiou" else verb + ending
    return third, verb.removesuffix("e") + "ing", verb + verb[-1] + "ing"


_VERBS = sorted(WRITES | WRITING_NOUNS | READS)
BASE = {form: verb for verb in _VERBS for form in _forms(verb)} | {verb: verb for verb in _VERBS}
"""The verb of which a word is a form."""
WRITE_FORMS = frozenset(form for form, verb in BASE.items() if verb not in READS)
SIDE_FORMS = frozenset(form for form, verb in BASE.items() if verb in _SIDE_EFFECTS)
