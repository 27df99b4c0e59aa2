"""General English, Chinese and shell vocabulary for telling what a tool does."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


READS = _words("""
    get list read fetch retrieve search find lookup look query describe show view display inspect browse check count
    obtain provide return give tell explain summarize summarise analyze analyse compare calculate compute convert
    estimate predict forecast validate detect identify determine classify extract parse translate recommend suggest
    preview discover explore enumerate filter measure solve decode encode multiply divide subtract locate
    cat ls pwd grep head tail wc du df stat diff whoami echo ping
""")

WRITES = _words("""
    create add insert append update modify edit set put write save store upload download move rename copy make
    enable disable activate deactivate start stop restart resume pause install configure register assign unassign
    approve reject accept invite join leave follow unfollow subscribe unsubscribe login logout authenticate apply
    execute exec run invoke click navigate mark change manage toggle generate import export sync mkdir mv cp touch
""")

DESTROYS = _words("""
    delete remove erase destroy drop purge wipe truncate clear reset overwrite replace cancel revoke terminate kill
    pay buy sell purchase refund charge transfer withdraw send publish submit rm rmdir
""")

WRITING_NOUNS = _words("order post commit book checkout push merge open close lock reply comment schedule place")
