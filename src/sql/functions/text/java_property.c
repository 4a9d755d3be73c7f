/* The names that Java takes in \p{...}. */
#include <stdio.h>
#include <strings.h>

#include "sql/functions/text/characters.h"
#include "sql/functions/text/java_pattern.h"

#define ALPHABETIC "\\p{Alphabetic}"
#define CASED "\\p{Lowercase}\\p{Uppercase}\\p{Lt}"
#define GRAPHIC "\\p{L}\\p{M}\\p{N}\\p{P}\\p{S}\\p{Cf}\\p{Co}"

/* A property has one meaning for ASCII, under its POSIX name, and one for Unicode, under "Is" and either name. */
static const struct {
    const char *posix_name;
    const char *unicode_name;
    const char *ascii;
    const char *unicode;
} properties_by_name[] = {
    {"Lower", "Lowercase", "a-z", "\\p{Lowercase}"},
    {"Upper", "Uppercase", "A-Z", "\\p{Uppercase}"},
    {"Alpha", "Alphabetic", "a-zA-Z", ALPHABETIC},
    {"Digit", "Digit", "0-9", "\\p{Nd}"},
    {"Alnum", "Alnum", "a-zA-Z0-9", ALPHABETIC "\\p{Nd}"},
    {"Punct", "Punctuation", "!-/:-@\\[-`{-~", "\\p{P}"},
    {"Graph", "Graph", "!-~", GRAPHIC},
    {"Print", "Print", " -~", GRAPHIC "\\p{Zs}"},
    {"Blank", "Blank", " \\t", "\\p{Zs}\\t"},
    {"Cntrl", "Control", "\\x00-\\x1f\\x7f", "\\p{Cc}"},
    {"XDigit", "Hex_Digit", "0-9a-fA-F", "\\p{Nd}\\p{Hex_Digit}"},
    {"Space", "White_Space", "\\s", "\\p{White_Space}"},
    {"ASCII", "", "\\x00-\\x7f"},
    {"L1", "", "\\x00-\\xff"},
    {"LC", "", "\\p{L&}"},
    {"LD", "", "\\p{L}\\p{Nd}"},
    {"all", "", "\\p{Any}"},
    {"javaLowerCase", "", "\\p{Lowercase}"},
    {"javaUpperCase", "", "\\p{Uppercase}"},
    {"javaAlphabetic", "", ALPHABETIC},
    {"javaLetter", "Letter", "\\p{L}", "\\p{L}"},
    {"javaDigit", "", "\\p{Nd}"},
    {"javaLetterOrDigit", "", "\\p{L}\\p{Nd}"},
    {"javaSpaceChar", "", "\\p{Z}"},
    {"javaISOControl", "", "\\p{Cc}"},
    {"javaWhitespace", "",
     "\\t-\\r\\x1c- \\x{1680}\\x{2000}-\\x{2006}\\x{2008}-\\x{200a}\\x{2028}\\x{2029}\\x{205f}\\x{3000}"},
    {"javaIdeographic", "Ideographic", "\\p{Ideographic}", "\\p{Ideographic}"},
    {"", "WhiteSpace", NULL, "\\p{White_Space}"},
    {"", "Word", NULL, ALPHABETIC "\\p{M}\\p{Nd}\\p{Pc}\\p{Join_Control}"},
};

static bool is_category(const char *name)
{
    static const char categories[] =
        " L Lu Ll Lt Lm Lo M Mn Me Mc N Nd Nl No Z Zs Zl Zp C Cc Cf Co Cs Cn P Pd Ps Pe Pc "
        "Po Pi Pf S Sm Sc Sk So ";
    char wanted[5];
    return !strchr(name, ' ') && snprintf(wanted, sizeof wanted, " %s ", name) < (int)sizeof wanted &&
           strstr(categories, wanted);
}

static bool strip_prefix(const char **name, const char *prefix)
{
    bool has_it = text_starts_with(*name, prefix);
    *name += has_it ? strlen(prefix) : 0;
    return has_it;
}

static const char *class_by_name(const char *name, bool is_unicode, char scratch[80])
{
    bool is_script = strip_prefix(&name, "sc=") || strip_prefix(&name, "script=");
    bool has_is = !is_script && strip_prefix(&name, "Is");
    if (!is_script && !has_is && !strip_prefix(&name, "gc="))
        strip_prefix(&name, "general_category=");
    for (size_t i = 0; i < COUNT_OF(properties_by_name) && !is_script && *name; i++) {
        const char *posix_name = properties_by_name[i].posix_name;
        if (properties_by_name[i].unicode && ((has_is && strcasecmp(name, properties_by_name[i].unicode_name) == 0) ||
                                              ((has_is || is_unicode) && strcasecmp(name, posix_name) == 0)))
            return properties_by_name[i].unicode;
        if (strcmp(name, posix_name) == 0)
            return properties_by_name[i].ascii;
    }
    bool is_general = !is_script && is_category(name);
    if (!is_general && !is_script && !has_is)
        return NULL;
    snprintf(scratch, 80, "\\p{%s%.64s}", is_general ? "" : "sc=", name);
    return scratch;
}

const char *java_property_class(const char *name, bool is_unicode, bool ignores_case, char scratch[80])
{
    static const char *const ascii_cases[] = {"a-z", "A-Z"};
    static const char *const categories[] = {"\\p{Lu}", "\\p{Ll}", "\\p{Lt}"};
    static const char *const unicode_cases[] = {"\\p{Lowercase}", "\\p{Uppercase}"};
    const char *members = class_by_name(name, is_unicode, scratch);
    if (!members || !ignores_case)
        return members;
    if (text_is_among(members, ascii_cases, COUNT_OF(ascii_cases)))
        return "a-zA-Z";
    if (text_is_among(members, categories, COUNT_OF(categories)))
        return "\\p{L&}";
    return text_is_among(members, unicode_cases, COUNT_OF(unicode_cases)) ? CASED : members;
}
