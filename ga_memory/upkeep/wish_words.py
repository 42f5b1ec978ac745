"""The wording of standing wishes and of their look-alikes, as regular expressions on lower-case text."""

# A closed list, because "Always happy to help" and "Never heard of it" open just as orders do.
_VERBS = """
abbreviate accept access add address adhere alert align allow alter amend annotate answer apologi[sz]e
append apply approve archive ask assert assign assume attach audit avoid back backup base batch begin
benchmark bind block book branch build bump bundle bypass cache call cancel capitali[sz]e cast catch cc
change charge check checkout choose cite clarify clean clear clone close code combine comment commit compare
compile compress configure confirm connect consider consult contact convert copy count create credit date
debug declare default define delete deploy describe design disable disclose display document download draft
drop edit email embed emit enable encode encrypt end enforce ensure escape estimate exceed exclude execute
explain export expose fabricate favou?r fetch fill filter finish fix flag follow force format forward
generate greet group guess handle hardcode hash hide highlight ignore implement import include indent inform
initiali[sz]e inline insert inspect install introduce invent invoke keep kill label launch lead leak leave
limit link lint list load lock log lowercase maintain mark mask match measure mention merge migrate mix mock
modify move mutate name normali[sz]e note notify number offer omit open order organi[sz]e output override
overwrite paginate parse pass paste patch pay pick pin ping place plan post prefer prefix prepend present
preserve print prioriti[sz]e proceed produce profile prompt propose provide publish pull push put query
quote raise read rebase reboot recommend record redact refactor refer reference reject release rely remind
remove rename render repeat replace reply report request require reset resolve respect respond restart
restore retry return reveal revert review roll rotate round run saniti[sz]e save scan schedule search select
send separate serve set share ship show sign skip sort speak specify spell split squash stage start stash
state stick store strip submit suggest summari[sz]e suppress swallow switch sync tag target tell test throw
touch track translate treat trim truncate turn type uninstall update upgrade upload use validate verify
version wait warn work wrap write
"""
VERBS = (
    rf"(?<![\w'-])(?:(?:re|auto|force|hard|double|dry)[- ]?)?(?:{'|'.join(_VERBS.split())}"
    r"|be (?:more |very )?(?:concise|brief|terse|direct|explicit|specific|polite|formal|verbose|blunt)"
    r"|give(?! up| in| it)|let me know|make(?! it| sense)"
    r"|do(?! that| it| this| i | you | we )|take an? (?:backup|snapshot|screenshot)|get (?:my )?"
    r"(?:approval|permission|confirmation)"
    r"|look (?:in|at|for|up)|say(?! never)|git|sudo|rm)(?![\w'-])"
    # What follows tells an order from a noun or a narration: "use of", "test fails", "run into".
    r"(?= (?!(?:of|into|is|are|fails?|seems?)\b)\S)(?<!use(?= to ))"
)
# The list is slow to compile, so verbs are put in upper case once, and the shapes below look for that.
VERB = "(?-i:[A-Z])"

_OPENER = (
    r"(?:(?:ok(?:ay)?|also|and|but|so|oh|no|yes|now|hey|btw|by the way|actually|please|pls|just|thanks"
    r"|thank you|great|good|important|that's wrong|rule|one more thing|as a rule|again)[,:!]? )*"
)
_SETTING = r"(?:(?:when(?:ever)?|if|before|after|in|for|on|unless) [^,]{2,80}, |(?:in|for) this \w+ )?"
_ASKING = (
    r"(?:please |you (?:should|must|need to|have to|are to|will) |we (?:should|must) |let's "
    r"|i(?: want| need|'d like| would like) you to |make sure (?:to |(?:that )?you )|be sure to )?"
)
_STANDING = r"(?:from (?:now|here|today) on(?:wards?| out)?|going forward|in (?:the )?future|henceforth)"
_ORDER = rf"{_ASKING}(?:(?:always|never|only|don't|do not|ever) )*(?:{VERB}|stop \w+ing\b)"
_RULE = (
    r"(?:(?:all|every|each|any) [\w -]{2,40} (?:should|must|needs? to|ha(?:s|ve) to|go(?:es)?) "
    r"|we(?:'ll| will|'re| are)? (?:always |never |only )?(?:us(?:e|ing)|deploy|commit|write|run) "
    r"|i (?:want|prefer|expect|'d like) (?!to )|no (?:more )?\w+(?: \w+){0,4}[.!]?$)"
)
_HABIT = (
    r"\b(?:always|never|every|each|whenever|(?:before|after|when) \w+ing|(?:in|for) this (?:project|repo))"
)
_REMEMBER = (
    r"(?:(?:always )?remember|(?:keep|bear) in mind(?!(?: that)? the)|for future reference"
    r"|(?:don't|do not) forget(?= that (?:i|we|my|our)\b))"
    r"(?: this| for (?:next time|later|the future))?"
)
_PRESENT = (
    r"(?:is|are|am|'m|has|have|uses?|runs?|lives?|needs?|requires?|prefers?|likes?|hates?|wants?|works?"
    r"|listens?|go(?:es)?|starts|ends|deploys?|expects?|supports?|must|should|don't|doesn't|can't|never|always)\b"
)

# Wording that says by itself that it holds beyond the task at hand.
EXPLICIT = (
    rf"(?:^{_OPENER}|[,;—–] ?|- )(?:and |so |please )?{_STANDING}[,:]? {_SETTING}(?:{_ORDER}|{_RULE})",
    rf"^{_OPENER}{_SETTING}{_ORDER}.*\b(?:from (?:now|here) on|going forward)\b",
    rf"^{_OPENER}{_REMEMBER}(?: that|[,:]| [-—–]| to) {_SETTING}{_ASKING}(?:always|never|don't ever) {VERB}",
    rf"^{_OPENER}{_REMEMBER}(?::| [-—–]) {_SETTING}{_ORDER}",
    rf"^{_OPENER}{_REMEMBER}(?: to|,) (?:use |(?=.*{_HABIT}){_ORDER})",
    rf"^{_OPENER}always remember to {VERB}",
    rf"^{_OPENER}{_REMEMBER}(?: that|[,:]| [-—–])? (?:i|we|my|our|this (?:project"
    rf"|repo\w*))\b[^,]{{0,50}}?\b{_PRESENT}",
    rf"^{_OPENER}{_REMEMBER}(?: that|:| [-—–]) (?!it\b|there\b|\w+ing is)[^,]{{2,60}}? {_PRESENT}",
)
# Wording that could as well be part of one task's specification.
PLAIN = (
    rf"^{_OPENER}{_SETTING}{_ASKING}(?:always|never(?:,? ever,?)?|(?:don't|do not) ever) (?:please )?{VERB}",
    rf"^{_OPENER}(?:don't|do not) {VERB}.*\b(?:ever again|anymore|any more)\b",
    rf"^{_OPENER}(?:in|for) this (?:project|repo\w*|codebase),? we (?:always|never) {VERB}",
    rf"^{_OPENER}i (?:always|never) want you to {VERB}",
    rf"^{_OPENER}i always (?:prefer|want) (?!to )",
    rf"^{_OPENER}i never want to see ",
    rf"^{_OPENER}(?:whenever|(?:every|each|any) ?time) (?:you (?!can\b|like|want|feel|get|have|are )"
    rf"|i (?:ask|say|send|paste) )[^,]{{2,80}}, (?!\w+ \w+ (?:is|are|gets|\w+ed)\b){_ORDER}",
)

_ZH_OPENER = (
    r"(?:(?:好的?|行|嗯|对了|另外|还有|那么?|不对|注意|谢谢|麻烦你?|请你?|你|咱们|我们|这个项目里?"
    r"|在?本项目中?)[，, ]?)*"
)
_ZH_STANDING = r"(?:以后|今后|往后|从现在(?:起|开始)|从今(?:以后|往后|天起|天开始))"
_ZH_VERB = (
    r"(?:用|写|说|回答|回复|叫我|称呼|加(?![班油])|删|改|提交|推送|运行|跑|执行|测试|检查|确认|问我|询问|告诉我"
    r"|通知|提醒|保存|保持|保留"
    r"|备份|放(?![弃心松假])|存|发|输出|生成|部署|安装|合并|翻译|解释|注释|命名|格式化|遵[守循]|按|走|动|碰|带|附|列"
    r"|标|给我|打印|上传|覆盖"
    r"|重启|道歉|编造|简[洁短]|[a-z])"
)
_ZH_MUST = (
    r"(?:都|一律|统一|只|不要|不许|不准|禁止|别(?![人的处])|请|必须|务必|记得"
    r"|(?<![需重主想将快就了])要(?!是)|先|默认"
    r"|尽量|优先|直接|始终|永远)"
)
_ZH_NEVER = r"(?:永远|绝对|任何时候|无论何时)都?(?:不要|不许|不准|不得|别)"
EXPLICIT_ZH = (
    rf"(?:^|[，,；] ?){_ZH_OPENER}{_ZH_STANDING}(?!的"
    rf"|我[^们让问说])[，,：: ]*.{{0,30}}?{_ZH_MUST}.{{0,20}}?{_ZH_VERB}",
    rf"(?:^|[，,；] ?){_ZH_OPENER}{_ZH_STANDING}[，,：: ]*你?就?(?:[使改]?用(?![户到得不的上])|叫我"
    rf"|称呼我|(?:回答|回复|注释|提交信息).{{0,6}}用"
    rf"|(?:[^，,我]{{1,12}}(?:的时候|时|之?前)[，,]?)?(?:给我|把.{{1,15}}{_ZH_VERB})"
    r"|[^，,我]{1,8}(?:改[成用为]|[写用](?:中|英)文))",
    rf"^{_ZH_OPENER}(?:你?要|一定要|务必|帮我|给我)?(?:记住|牢记)(?:这一?点|一下|一件事)?"
    rf"(?:[，,：:！! ]+\S{{2}}|我|咱|这个项目|不要|别|以后|永远|每次).{{2}}",
    rf"^{_ZH_OPENER}(?:帮我|给我)?记一?下[，,：: ]+我(?:对|的\w{{1,8}}是|不|喜欢|习惯).{{2}}",
)
PLAIN_ZH = (
    rf"^{_ZH_OPENER}(?:[^，,]{{1,14}}[时前后里中][，,]?)?{_ZH_NEVER}.{{0,20}}?{_ZH_VERB}",
    rf"^{_ZH_OPENER}(?:(?:始终|永远|一律)都?[要只先]?|(?<=请)(?:总是|一直)|总是要"
    rf"|总是(?=使用))使?{_ZH_VERB}(?!不)",
    rf"^{_ZH_OPENER}每次.{{1,24}}?(?:都必须|务必|都记得|都请|请|[前后时]都要先).{{0,12}}?{_ZH_VERB}",
)

# A cheap first look: every pattern above needs one of these.
CUES = (
    *("always", "ever", "remember", "in mind", "now on", "here on", "today on", "forward", "future"),
    *("henceforth", "anymore", "any more", "forget that", "each time", "any time", "anytime"),
    *("以后", "今后", "往后", "从现在", "从今", "记住", "牢记", "记一下", "记下"),
    *("永远", "绝对", "任何时候", "无论何时", "始终", "一律", "总是", "一直", "每次"),
)
LIST_OPENER = (
    rf"{_OPENER}(?:{_STANDING}|{_REMEMBER}|remember these(?: rules)?|请?记住(?:这些|以下)?\w{{0,4}}"
    rf"|{_ZH_STANDING}\w{{0,6}})[:：]"
)
QUESTION = (
    r"[?？]|(?:吗|呢|么|好不好|行不行|对吧)[。！!\s]*$|是不是|要不要|能不能|会不会|怎么办"
    r"|[,—–-] (?:is|does|would|can|should) (?:that|this|it) (?:an? |be |sound|\w+$)"
)
PASSING = (
    # A deadline, or a state that will soon be over.
    r"\b(?:still|currently|right now|at the moment|(?:this|next) (?:morning|afternoon|evening|week)"
    r"|by (?:\w+day|noon|eod|the end of)|in (?:an?|\d+|a few|two|five|ten|\w+ty) (?:min|hour|day)\w*)\b"
    r"|正在|马上|待会|一会儿|不想|"
    # Somebody else's words, named as such afterwards.
    r", (?:[\w']+ ){0,3}(?:says?|said|told (?:me|us)|according to)\b(?! (?:so|what|which|why)\b)|"
    r"\b(?:this time|for now|this once|today(?! on)|tonight|tomorrow|yesterday|last (?:time|week|night|year)"
    r"|(?:for|in) this (?:one|task|session|chat|conversation|answer|reply|function|case)|maybe|perhaps|might"
    r"|kidding|joking|lol|haha|used to|no idea|not sure|ignore it|a test|ago|that (?:time|day|night"
    r"|one)|(?:is|was) (?:an?|the) \w* ?"
    r"(?:rule|saying|motto|myth|advice|phrase|title|song|movie)|they say|as the saying)\b"
    r"|^[^,]*\b(?:was|were)\b|\b(?:(?:for|to|of|in|on|be) yourself|your (?:dreams?|heart|goals?"
    r"|passion|spirit|side|back|head|chin|journey|best)"
    r"|here (?:for|to|if)"
    r"|in mind how|in touch|keep (?:up|it up|\w+ing(?! with))|(?<!-)life|love|hope|proud|is (?:very "
    r"|so )?(?:important|key)(?=\W*$)|believe"
    r"|every (?:step"
    r"|bit)|a book by)\b"
    r"|这次(?!的)|本次|这一次|暂时|今天(?![起开])|明天|昨天|上次|可能|也许|或许|大概|说不定|打算|有空"
    r"|有机会|有时间"
    r"|再说(?:吧|[。，！]|$)|再[聊看谈议]|再(?:考虑|讨论|处理|优化|改|加|做|写)吧?[。！]?$|开玩笑|哈哈"
    r"|记住了|[都也就还将]会|不了|不到|不上"
    r"|得[到上着]|就好了|就麻烦|就方便|长大|人生|梦想|[做爱好]自己|不管|都不用|(?:用户"
    r"|别人).{0,4}[问多大]|开始到|这个\w{0,4}(?:框|按钮|选项)"
)
# After one of these, the words are somebody else's or are material to work on.
RELAYING = (
    r"\b(?:says?|said|wrote|writes|reads|told me|tells me|according to|here(?:'s| is| are)"
    r"|the following|below"
    r"|pasted?|pasting|copied|forwarded|quote|excerpt|for example|lyrics|pretend|role-?play|imagine"
    r"|suppose)\b"
    r"|(?<![来再如话])说[：:，,“\"道过]|[他她人板事妈爸师]们?(?:总是?|常|跟我)?说|写[着道的]|如下|以下"
    r"|下面|原文|粘贴|转发|比如|例如|假[设如装]|扮演"
)
# With one of these anywhere, so is the whole message.
HANDLING = (
    r"\b(?:translat|summari[sz]|proofread|rephras|reword|paraphras|rewrit)\w* (?:this|that|it|these|the)\b"
    r"|\bwhat (?:does|do) (?:this|that|it|these)\b|\b(?:th(?:is|at|ese)|the above) (?:\w+ )?(?:advice"
    r"|sentences?|text|quote)\b"
    r"|\b(?:put|add|paste|print|post) (?:this|that|it) (?:on|in|to|into) (?!.*(?:memory|notes|rules|\.md))"
    r"|\bjust kidding\b|\b(?:ignore|scratch|forget) that\b|翻译|润色|这[段句]话?|什么意思|开玩笑|当我没说"
)
# After a request to change a program, these say what the program is to do.
CHANGE = r"^(?:please )?(?:fix|change|update|refactor|rework|edit|adjust) (?:the|this|that|my|our) "
BEHAVIOUR = r"(?:always|never) (?:show|display|hide|render|return|throw|raise|emit|retry|accept|reject)\b"
TASK = (
    r"^(?:please |can you |could you |help me )?(?:write|create|implement|build|generate|draft|design"
    r"|make|add)"
    r" (?:me )?an? |\byou are an? |^(?:请|帮我|请帮我|给我)?(?:写|实现|生成|创建|做)一?[个份段篇]|你是一"
)
