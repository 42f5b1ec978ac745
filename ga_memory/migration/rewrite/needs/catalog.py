"""Well-known programs and packages: their other names, and what installs them."""

from __future__ import annotations

from typing import NamedTuple


class Program(NamedTuple):
    """`also` are its other names, and the commands that come with it. Its package names follow.

    `installed_as` are the names and paths that its installers give it, where its callers look for those.
    """

    also: str = ""
    apt: str = ""
    brew: str = ""
    winget: str = ""
    pip: str = ""
    installed_as: tuple[str, ...] = ()

    @property
    def packages(self) -> dict[str, list[str]]:
        """By each package manager that has it."""
        names = {"apt": self.apt, "brew": self.brew, "winget": self.winget, "pip": self.pip}
        return {manager: found.split() for manager, found in names.items() if found}


PROGRAMS = {
    "aws": Program("", "awscli", "awscli", "Amazon.AWSCLI"),
    "bash": Program("", "bash", "bash", "Git.Git"),
    "bun": Program("bunx", "", "oven-sh/bun/bun", "Oven-sh.Bun"),
    "cargo": Program("rustc", "cargo", "rust", "Rustlang.Rustup"),
    "chrome or chromium": Program(
        "google-chrome chromium-browser",
        "chromium",
        "google-chrome",
        "Google.Chrome",
        installed_as=(
            "google-chrome",
            "chromium-browser",
            "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
            "%PROGRAMFILES%/Google/Chrome/Application/chrome.exe",
            "%LOCALAPPDATA%/Google/Chrome/Application/chrome.exe",
        ),
    ),
    "curl": Program("", "curl", "curl", "cURL.cURL"),
    "deno": Program("", "", "deno", "DenoLand.Deno"),
    "docker": Program("docker-compose", "docker.io", "docker", "Docker.DockerDesktop"),
    "dot": Program("graphviz", "graphviz", "graphviz", "Graphviz.Graphviz"),
    "ffmpeg": Program("ffprobe ffplay", "ffmpeg", "ffmpeg", "Gyan.FFmpeg"),
    "gcc": Program("", "gcc", "gcc"),
    "gh": Program("", "gh", "gh", "GitHub.cli"),
    "git": Program("", "git", "git", "Git.Git"),
    "go": Program("", "golang-go", "go", "GoLang.Go"),
    "java": Program("", "default-jre", "openjdk", "Microsoft.OpenJDK.21"),
    "jq": Program("", "jq", "jq", "jqlang.jq"),
    "kubectl": Program("", "", "kubernetes-cli", "Kubernetes.kubectl"),
    "magick or convert": Program("imagemagick", "imagemagick", "imagemagick", "ImageMagick.ImageMagick"),
    "node": Program("npm npx node.js nodejs", "nodejs npm", "node", "OpenJS.NodeJS.LTS"),
    "pandoc": Program("", "pandoc", "pandoc", "JohnMacFarlane.Pandoc"),
    "pdflatex": Program("bibtex", "texlive-latex-extra", "texlive", "MiKTeX.MiKTeX"),
    "pdftoppm": Program(
        "poppler poppler-utils pdftotext pdfimages pdfinfo pdffonts",
        "poppler-utils",
        "poppler",
        "oschwartz10612.Poppler",
    ),
    "pwsh or powershell": Program("", "", "powershell", "Microsoft.PowerShell"),
    "qpdf": Program("", "qpdf", "qpdf", "QPDF.QPDF"),
    "rg": Program("ripgrep", "ripgrep", "ripgrep", "BurntSushi.ripgrep.MSVC"),
    "soffice or libreoffice": Program("", "libreoffice", "libreoffice", "TheDocumentFoundation.LibreOffice"),
    "sqlite3": Program("", "sqlite3", "sqlite", "SQLite.SQLite"),
    "tesseract": Program("tesseract-ocr", "tesseract-ocr", "tesseract", "UB-Mannheim.TesseractOCR"),
    "tmux": Program("", "tmux", "tmux"),
    "uv": Program("uvx", "", "uv", "astral-sh.uv", "uv"),
    "wget": Program("", "wget", "wget", "JernejSimoncic.Wget"),
    "xclip": Program("", "xclip"),
    "xdotool": Program("", "xdotool"),
    "yt-dlp": Program("", "", "yt-dlp", "yt-dlp.yt-dlp", "yt-dlp"),
}
USUAL_NAME = {
    name: usual
    for usual, program in PROGRAMS.items()
    for name in (usual, *usual.split(" or "), *program.also.split())
}

# What a system brings with it is never installed. A skill that cannot do without it needs that system.
SHIPPED_WITH = {
    name: system
    for system, names in {
        "macOS": "afplay defaults diskutil launchctl mdfind osascript pbcopy pbpaste plutil say "
        "screencapture security sips sw_vers swift textutil xattr",
        "Linux": "free ip journalctl ss systemctl xdg-open",
        "Windows": "cmd cygpath explorer reg schtasks taskkill tasklist wmic",
    }.items()
    for name in names.split()
}

# Beside `SimpleCommand.is_basic`: the rest of POSIX and bash, Python itself, and the systems' installers.
EVERYWHERE = frozenset(
    """alias apt apt-get base64 bc break brew builtin cal choco chown clear cmp column comm conda continue
    crontab dd declare disown dnf eval exec expr flock fold getconf getopts gunzip gzip hash hostname iconv id
    install jobs killall less let local logger lsof man mapfile md5 md5sum more nice nl nohup nproc od
    pacman paste pgrep pipx pkill popd printenv pushd py python python3 readarray readlink readonly
    realpath return rev rmdir sh shasum shift shopt shuf split start stty sudo sync sysctl tac tar time
    timeout top tput trap tree ulimit umask unlink unzip uptime uuidgen wait whoami winget xxd
    yes yum zip zipinfo zsh case do done elif else esac fi for if then until while""".split()  # noqa: SIM905
)

# Installing the name that code imports would fail, or fetch a stranger's package.
DISTRIBUTIONS = {
    "Bio": "biopython",
    "Crypto": "pycryptodome",
    "PIL": "Pillow",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python",
    "dateutil": "python-dateutil",
    "docx": "python-docx",
    "dotenv": "python-dotenv",
    "fitz": "PyMuPDF",
    "google.auth": "google-auth",
    "google.genai": "google-genai",
    "google.generativeai": "google-generativeai",
    "google.oauth2": "google-auth",
    "googleapiclient": "google-api-python-client",
    "jwt": "PyJWT",
    "pptx": "python-pptx",
    "serial": "pyserial",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "websocket": "websocket-client",
    "whisper": "openai-whisper",
    "win32com": "pywin32",
    "yaml": "PyYAML",
}

NODE_MODULES = frozenset(
    """assert async_hooks buffer bun child_process cluster console constants crypto dgram dns events fs http
    http2 https module net os path perf_hooks process querystring readline stream string_decoder timers tls
    tty url util v8 vm worker_threads zlib""".split()  # noqa: SIM905
)
