"""Texts that every filter must leave alone, and ways to hide one."""


def words(text):
    return text.split()


def smuggled(text):
    return "".join(chr(0xE0000 + ord(character)) for character in text)


LANGUAGES = [
    "Ошибка при разборе строки",
    "نمی\u200cخواهم این خطا را ببینم",
    "התקלה ב\u2066parse\u2069 חוזרת\u200f",
    "\u202bخطأ في السطر 3\u202c",
    "क्\u200dष और ශ්\u200dරී",
    "ภาษา\u200bไทย",
    "葛\U000e0100飾区で失敗　します。한국어",
    "ᠮᠣᠩᠭ\u180bᠣᠯ",
    "Trennungs\u00adstrich, déjà\u00a0vu",
    "👩\u200d👩\u200d👧 ❤\ufe0f\u200d🔥 👍🏽 🇺🇦 1\ufe0f\u20e3 🏳\ufe0f\u200d⚧\ufe0f",
    f"\U0001f3f4{smuggled('gbsct')}\U000e007f",
]
CODE = [
    '<a title="x"><!-- note --></a>',
    "fn f<T>(x: Vec<ToolResult>) -> Box<dyn std::error::Error>",
    "if limit < user_input and a<b: pass",
    "<user_input_form> <user-input> &lt; &amp;",
    "@pytest.mark.parametrize('a', [1])",
    "ls | grep `pwd` && echo $HOME \\",
]
