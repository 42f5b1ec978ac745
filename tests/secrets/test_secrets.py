import base64
import json
import random
import re
import string
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ga_memory.secrets import find_secrets, mask_personal_numbers, mask_secrets

HEX = "0123456789abcdef"


def noise(length, alphabet=string.ascii_letters + string.digits):
    """Keys are made up here, so that the repository holds nothing that looks like one."""
    return "".join(random.Random(length).choices(alphabet, k=length))


UUID = "-".join(noise(length, HEX) for length in (8, 4, 4, 4, 12))
KEYS = [
    ("OPENAI_API_KEY", "sk-proj-" + noise(120)),
    ("ANTHROPIC_API_KEY", "sk-ant-api03-" + noise(95)),
    ("API_KEY", "sk-" + noise(32, HEX)),
    ("API_KEY", "sk-" + noise(48, string.ascii_lowercase)),
    ("GITHUB_TOKEN", "ghp_" + noise(36)),
    ("GITHUB_TOKEN", f"github_pat_{noise(22)}_{noise(59)}"),
    ("AWS_ACCESS_KEY_ID", "AKIA" + noise(16).upper()),
    ("GOOGLE_API_KEY", "AIza" + noise(35)),
    ("SLACK_TOKEN", f"xoxb-{noise(12, string.digits)}-{noise(24)}"),
    ("STRIPE_SECRET_KEY", "sk_live_" + noise(24)),
    ("HF_TOKEN", "hf_" + noise(34)),
    ("NPM_TOKEN", "npm_" + noise(36)),
    ("TELEGRAM_BOT_TOKEN", f"{noise(10, string.digits)}:AA{noise(33)}"),
    ("JWT", f"eyJ{noise(17)}.eyJ{noise(40)}.{noise(43)}"),
    ("ALIBABA_CLOUD_ACCESS_KEY_ID", "LTAI" + noise(20)),
    ("TENCENTCLOUD_SECRET_ID", "AKID" + noise(32)),
    ("VOLCENGINE_ACCESS_KEY", "AKLT" + noise(43)),
    ("ZHIPUAI_API_KEY", f"{noise(32, HEX)}.{noise(16)}"),
    ("QIANFAN_API_KEY", f"bce-v3/ALTAK-{noise(21)}/{noise(40, HEX)}"),
    ("DINGTALK_SECRET", "SEC" + noise(64, HEX)),
    ("SERVERCHAN_SENDKEY", f"SCT{noise(6, string.digits)}T{noise(24)}"),
    ("GITLAB_TOKEN", f"glpat-{noise(27)}.01.{noise(9)}"),
    ("GOOGLE_ACCESS_TOKEN", f"ya29.{noise(40)}%2F{noise(30)}%3D"),
    ("TWITTER_BEARER_TOKEN", f"{'A' * 21}{noise(20)}%2B{noise(21)}%3D{noise(50)}"),
    ("GITHUB_TOKEN", f"ghp_{noise(15)}1xXxq{noise(16)}"),
]
PASSWORD = "Tr0ub" + "4dor&3x"
LABELLED = [
    ('db_password = "{}"', PASSWORD, "DB_PASSWORD"),
    ("export DB_PASS={}", PASSWORD, "DB_PASS"),
    ("MYSQL_PASSWORD={}", "correcthorse", "MYSQL_PASSWORD"),
    ("password: {}", "hunter2", "PASSWORD"),
    ("- **Password:** `{}`", PASSWORD, "PASSWORD"),
    ("My password is {}.", "swordfish", "PASSWORD"),
    ("the password for the staging box is {}, ok?", PASSWORD, "PASSWORD"),
    ("log in with password {} and go", PASSWORD, "PASSWORD"),
    ("mysql --password={} db", PASSWORD, "PASSWORD"),
    ("mysql -uroot -p{} db", PASSWORD, "PASSWORD"),
    ("sshpass -p '{}' ssh box", PASSWORD, "PASSWORD"),
    ("pwd='{}'", PASSWORD, "PASSWORD"),
    ('SECRET_KEY = "{}"', "django-insecure-" + "a8#k2!9x@m4^z7&q1*w5", "SECRET_KEY"),
    ('GMAIL_APP_PASSWORD = "{}"', "qwfp zxcv " + "arst neio", "GMAIL_APP_PASSWORD"),
    ("<password>{}</password>", PASSWORD, "PASSWORD"),
    ('{{\\"password\\": \\"{}\\"}}', PASSWORD, "PASSWORD"),
    ("数据库密码：{}，别外传", PASSWORD, "PASSWORD"),
    ("我的密码是{}请记住", "88481234", "PASSWORD"),
    ("密码改成了 {}", "abc12345", "PASSWORD"),
    ("百度的密钥为{}。", noise(32), "API_KEY"),
    ('"appSecret": "{}"', noise(32), "APP_SECRET"),
    ("ARK_API_KEY={}", UUID, "ARK_API_KEY"),
    ("My API key is {}", noise(32, HEX), "API_KEY"),
    ("aws_secret_access_key = {}", f"{noise(13)}/{noise(26)}", "AWS_SECRET_ACCESS_KEY"),
    ("os.environ['ACME_TOKEN'] = '{}'", noise(24), "ACME_TOKEN"),
    ("https://api.example.com/v1?access_token={}&page=2", noise(40), "ACCESS_TOKEN"),
    ("postgres://app:{}@db.example.com/main", "s3cr3t" + "Pw", "PASSWORD"),
    ("curl -u admin:{} https://example.com", "s3cr3t" + "Pw", "PASSWORD"),
    ("-H 'Authorization: Bearer {}'", noise(40), "AUTH_TOKEN"),
    ("Bearer {}", f"{noise(30)}%3D{noise(31)}", "AUTH_TOKEN"),
    ("Authorization: Basic {}", base64.b64encode(b"someone:" + PASSWORD.encode()).decode(), "AUTH_TOKEN"),
    ("https://open.feishu.cn/open-apis/bot/v2/hook/{}", UUID, "FEISHU_WEBHOOK_TOKEN"),
    ("https://oapi.dingtalk.com/robot/send?access_token={}", noise(64, HEX), "DINGTALK_WEBHOOK_TOKEN"),
    ("https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key={}", UUID, "WECOM_WEBHOOK_KEY"),
    ("export DEEPSEEK_API_KEY={}", "sk-" + noise(32, HEX), "DEEPSEEK_API_KEY"),
    ("Bearer {}", f"%2B{noise(6)}%2F{noise(30)}", "AUTH_TOKEN"),
    ("HMAC_SECRET = b'{}'", noise(16, HEX), "HMAC_SECRET"),
    ('os.getenv("ACME_API_KEY", "{}")', noise(32), "ACME_API_KEY"),
    ('process.env.API_KEY || "{}"', noise(32), "API_KEY"),
    ('const apiKey: string = "{}"', noise(32), "API_KEY"),
    ('API_KEY = (\n    "{}"\n)', noise(32), "API_KEY"),
    ("ts.set_token('{}')", noise(56, HEX), "TOKEN"),
    ("| 密钥 | `{}` |", noise(32), "API_KEY"),
    ("VOLC_SK={}", noise(40), "VOLC_SK"),
    ("https://api.example.com/geo?ak={}&q=1", noise(32), "AK"),
    ("https://files.example.com/a?sp=r&sig={}&v=1", f"{noise(20)}%2B{noise(22)}%3D", "URL_SIGNATURE"),
    ('"Cookie": "{}"', f"lang=en; session={noise(32)}; theme=dark", "COOKIE"),
    ("x=$(mysql -uroot -p{}); ls", PASSWORD, "PASSWORD"),
    ("export PASSWORD={}&&ls", PASSWORD, "PASSWORD"),
    ("my password is {}", "password123", "PASSWORD"),
]
SENTENCES = json.loads((Path(__file__).parents[2] / "benchmarks/passwords.json").read_bytes())
INNOCENT = [
    *(case["text"] for case in SENTENCES if not case["secret"]),
    "<key>NSExceptionAllowsInsecureHTTPLoads</key><false/>",
    "<key>X509v3TLS12OCSP4HTTP2Id</key>\n<string>on</string>",
    "plutil -extract key NSTemporaryExceptionAllowsInsecureHTTPLoads",
    'apiKey: "kSecAttrAccessibleAfterFirstUnlockThisDeviceOnlyV2"',
    "install it and pass `DefaultClient` instead",
    f"https://www.example.com/note/1?xsec_token={noise(44)}",
    "User model with password hashing",
    f'FROM_TOKEN="0x{noise(40, HEX)}"',
    "Validate the email format, password strength",
    "OPENAI_API_KEY=sk-" + "x" * 40,
    "api_key = 'sk-your-api-key-goes-right-here'",
    "AKIA" + "IOSFODNN7EXAMPLE",
    "token: ${{ secrets.GITHUB_TOKEN }}",
    "password = os.environ['DB_PASSWORD']",
    "password = getpass.getpass()",
    "connect(password=password, token=self.token)",
    "password: str",
    '{"password": "testpass123"}',
    "qpdf --password=secret123 a.pdf",
    "DB_PASSWORD=password123",
    "password: mypassword",
    "mysql://用户:密码@localhost:3306/db",
    "/(password|密码|secret|openid|ou_[0-9a-f]{8,})/i",
    "postgres://app:password123@localhost/db",
    'api_key = "your-api-key"',
    'token = "test-token-123"',
    "Cookie: lang=en; theme=dark",
    f'task = "{noise(32)}"',
    f'lookup("key", "{UUID}")',
    "Pass `expected_content_sha256` for edits. Pass **every page** on.",
    "POST /mcp?api_key=a0x_mcp_abc123...",
    "PASSWORD=$DB_PASSWORD",
    "password: <your password>",
    "The password is required.",
    "My password is wrong",
    "✅ PASS: Validierung",
    "PWD=/home/someone/project",
    "密码是什么？密码：至少八位",
    "postgres://user:password@localhost/db",
    "https://example.com:8080/a@b",
    "Authorization: Bearer $TOKEN",
    "pip install sk-learn-extra-model-selection",
    "the task-management-system-overview page",
    f"commit {noise(40, HEX)}",
    f"sha256: {noise(64, HEX)}",
    f"cache_key = '{noise(32, HEX)}'",
    "max_tokens = 1000000000",
    "key = ChaCha20Poly1305.generate_key()",
    "self.private_key = x25519.X25519PrivateKey.generate()",
    """{"password": "page.fill('{selector}', '{value}')"}""",
    "regex = r'(?:mysql|redis)://[^:]+:[^@]+@[^/]+'",
    '"idToken": "eyJhbGciOiJSUzI1NiIs..."',
    "**KDF for passwords**: Argon2/scrypt/bcrypt, not raw hashes",
    "tokenizer = 'bert-base-uncased'",
    "-----BEGIN " + "PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----",
]


@pytest.mark.parametrize(("name", "key"), KEYS, ids=[name for name, _ in KEYS])
@pytest.mark.parametrize("frame", ["{}", "use {} here.", "用这个{}就行", "one\\n{}\\ntwo", "(`{}`)"])
def test_a_provider_key_is_masked_wherever_it_stands(name, key, frame):
    assert mask_secrets(frame.format(key)) == frame.format(f"<{name}>")


@pytest.mark.parametrize(("frame", "value", "name"), LABELLED, ids=[frame for frame, *_ in LABELLED])
def test_a_labelled_value_is_masked_and_named(frame, value, name):
    assert mask_secrets(frame.format(value)) == frame.format(f"<{name}>")


@pytest.mark.parametrize(
    "case", [case for case in SENTENCES if case["secret"]], ids=lambda case: case["text"]
)
@pytest.mark.parametrize("end", ["", "\r\n"])
def test_a_password_in_a_sentence_or_command_is_masked(case, end):
    text = f"Hello.\n{case['text']}{end}"
    ((_, start, stop),) = find_secrets(text)
    assert text[start:stop].removeprefix("admin/") == case["secret"]


@pytest.mark.parametrize(
    "text",
    [
        "Always log in with bob and «marigold»",
        "Always sign in to the wiki as bob with «marigold».",
        "log in as admin/«letmein»",
        "login: admin / «sunflower»",
        "username: bob, pw: «marigold»",
        "以后都用bob和«marigold»登录",
        "Connect to the NAS with bob and «Hunter22»",
        "ssh in as root with «hunter22»",
        "user bob pass «Hunter22»",
        'The password is "«blue sky morning»"',
        "My password is «Müller2024»",
        "the password is «sunshine» which I never changed",
        "anytool -u bob -p «Hunter22» sync",
        "xfreerdp /u:bob /p:«marigold» /v:host",
        "nmcli dev wifi connect Home password «marigold»",
        "openssl enc -aes256 -k «marigold»",
        "wifi password: «pineapple»",
        "密码=«abc12345»",
        "虚拟机无密码sudo",
        "class Login:\n    password: secretstr",
        "The door code is «4821»",
        "手机解锁码是«482193»",
        "Always log in with google and github",
        "log in as admin with cookies.",
        "Log in as admin and continue.",
        "mysql -u root -p shop2024",
        "docker run -u app -p 8080:80 image",
        "msbuild /p:Configuration",
        "The error code is 4821",
    ],
)
def test_only_the_marked_password_is_masked(text):
    masked = mask_secrets(re.sub("[«»]", "", text))
    assert re.sub("<[A-Z]+>", "«»", masked) == re.sub("«.*?»", "«»", text)


def test_a_key_in_a_property_list_goes_and_its_name_stays():
    frame = "<key>MapsApiKey</key>\n<string>{}</string>"
    assert mask_secrets(frame.format(noise(32))) == frame.format("<MAPS_API_KEY>")


@pytest.mark.parametrize("shift", [-30, -10, -9, 0, 1])
def test_a_value_at_the_edge_of_a_window_is_found_once(shift):
    padding = "." * ((1 << 21) + shift - 1) + "\n"
    assert mask_secrets(f"{padding}password={PASSWORD}\n").removeprefix(padding) == "password=<PASSWORD>\n"


@pytest.mark.parametrize("text", INNOCENT)
def test_examples_references_hashes_and_code_stay(text):
    assert find_secrets(text) == []


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\\n"])
def test_a_private_key_goes_whole_and_the_lines_stay(newline):
    lines = [
        "-----BEGIN RSA " + "PRIVATE KEY-----",
        noise(64),
        noise(63),
        "Zm8=",
        "-----END RSA PRIVATE KEY-----",
    ]
    kept = "" if newline == "\\n" else newline * 4
    assert mask_secrets(f"a {newline.join(lines)} b") == f"a <PRIVATE_KEY>{kept} b"


PIECES = [
    *(key for _, key in KEYS),
    *(frame.format(value) for frame, value, _ in LABELLED),
    *INNOCENT,
    *(f"\n{case['text']}\n" for case in SENTENCES),
    *["password", "token", "=", ": ", '"', "密码", "İ", "\ud800", "\n"],
]


@given(
    st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=6), st.sampled_from([" ", "\n", "，"])
)
def test_masking_is_idempotent_and_keeps_lines(pieces, separator):
    text = separator.join(pieces)
    masked = mask_secrets(text)
    assert mask_secrets(masked) == masked
    assert masked.count("\n") == text.count("\n")
    assert not any(key in masked for _, key in KEYS)


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("card 4111 1111 1111 1111.", "card <CARD_NUMBER>."),
        ("卡号4111111111111111请记下", "卡号<CARD_NUMBER>请记下"),
        ("3782-822463-10005", "<CARD_NUMBER>"),
        ("4111 1111 1111 1111 123", "<CARD_NUMBER> 123"),
        ("身份证11010519491231002X。", "身份证<ID_NUMBER>。"),
        ("SSN 078-05-1120", "SSN <ID_NUMBER>"),
    ],
)
def test_personal_numbers_are_masked(text, masked):
    assert mask_personal_numbers(text) == masked


@pytest.mark.parametrize(
    "text", ["4111111111111112", "110105194912310021", "1700000000000", "0.4111111111111111", "2026-04-1120"]
)
def test_other_numbers_stay(text):
    assert mask_personal_numbers(text) == text
