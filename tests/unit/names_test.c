/* Short names of functions and types, and how they are fitted to a width. */
#include "base/array.h"
#include "base/short_name.h"
#include "base/text.h"
#include "unit.h"

#define GNU_STRING "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"

static const struct {
    const char *full, *shorter, *bare;
} functions[] = {
    {"void (*pick<int>(int))(char)", "pick<int>(int)", "pick"},
    {"int (&table<int>())[3]", "table<int>()", "table"},
    {"void (Foo::*member<int>(int))(char) const", "member<int>(int)", "member"},
    {"decltype ({parm#1}.size()) length<int>(int const&)", "length<int>(int const&)", "length"},
    {"decltype (((declval<int>)())<((declval<long>)())) a::less<int>(int)", "a::less<int>(int)",
     "a::less"},
    {"std::enable_if<(3)<(4), void>::type a::f<3>()", "a::f<3>()", "a::f"},
    {"std::enable_if<N<(4), void>::type a::f<3>()", "a::f<3>()", "a::f"},
    {"std::enable_if<((3)>(4)), void>::type a::f<3ul>()", "a::f<3>()", "a::f"},
    {"bool operator< <int>(Box<int> const&)", "operator< <int>(Box<int> const&)", "operator<"},
    {"bool std::operator><int>(int)", "std::operator><int>(int)", "std::operator>"},
    {"auto std::__1::operator<=>[abi:v15006]<int>(int)", "std::operator<=><int>(int)",
     "std::operator<=>"},
    {"Box::operator->() const", "Box::operator->() const", "Box::operator->"},
    {"Box::operator,(int)", "Box::operator,(int)", "Box::operator,"},
    {"Box::operator " GNU_STRING "[abi:cxx11]() const &&", "Box::operator std::string() const &&",
     "Box::operator std::string"},
    {"Box::operator void (*)(int)()", "Box::operator void (*)(int)()",
     "Box::operator void (*)(int)"},
    {"operator new[](unsigned long)", "operator new[](unsigned long)", "operator new[]"},
    {"(anonymous namespace)::Less::operator()(int)", "Less::operator()(int)", "Less::operator()"},
    {GNU_STRING "::basic_string(char const*, std::allocator<char> const&)",
     "std::string::basic_string(char const*, std::allocator<char> const&)",
     "std::string::basic_string"},
    {"Uploads::handle(Request) const::{lambda(int)#2}::operator()(int) const",
     "Uploads::handle::{lambda#2}::operator()(int) const",
     "Uploads::handle::{lambda#2}::operator()"},
    {"main::$_2::operator()() const", "main::{lambda}::operator()() const",
     "main::{lambda}::operator()"},
    {"non-virtual thunk to A::f()", "A::f()", "A::f"},
    {"void f<int>(int) requires (A<int>) || (B<int>)", "f<int>(int)", "f"},
    {"f(int) [clone .actor]", "f(int)", "f"},
    {"<a::Doc as core::clone::Clone>::clone", "<a::Doc as Clone>::clone",
     "<a::Doc as Clone>::clone"},
    {"<alloc::vec::Vec<u8>>::extend::<&[u8]>", "Vec<u8>::extend::<&[u8]>", "Vec::extend"},
    {"alloc::vec::Vec<T,A>::push::h0123456789abcdef", "Vec<T, A>::push", "Vec::push"},
    {"core::slice::<impl [T]>::to_vec", "core::slice::<impl [T]>::to_vec",
     "core::slice::<impl [T]>::to_vec"},
    {"a::main::{{closure}}", "a::main::{closure}", "a::main::{closure}"},
    {"core::ops::function::FnOnce::call_once{{vtable.shim}}", "FnOnce::call_once{{vtable.shim}}",
     "FnOnce::call_once{{vtable.shim}}"},
};

static const struct {
    const char *full, *shorter;
} types[] = {
    {"std::map node of std::pair<const " GNU_STRING ", long unsigned int>",
     "std::map node of std::pair<const std::string, unsigned long>"},
    {"std::__1::unique_ptr<char [], std::__1::default_delete<char []> >",
     "std::unique_ptr<char[]>"},
    {"std::set<const char *, std::less<const char *>, std::allocator<const char *> >",
     "std::set<const char*>"},
    {"std::set<int, std::less<void>, std::allocator<int> >", "std::set<int, std::less<void>>"},
    {"std::set<int, std::less<int>, Arena<int> >", "std::set<int, std::less<int>, Arena<int>>"},
    {"std::pair<int, std::allocator<int> >", "std::pair<int, std::allocator<int>>"},
    {"std::function<void (const char *, int)>", "std::function<void(const char*, int)>"},
    {"std::__shared_ptr<Foo, (__gnu_cxx::_Lock_policy)2>", "std::__shared_ptr<Foo>"},
    {"std::__shared_ptr<Foo, __gnu_cxx::_S_atomic>", "std::__shared_ptr<Foo>"},
    {"std::stack<int, std::deque<int, std::allocator<int> > >", "std::stack<int>"},
    {"array of main()::<lambda(std::vector<int>)>", "array of main::{lambda}"},
    {"std::collections::hash::map::HashMap<alloc::string::String, alloc::sync::Arc<a::Doc, "
     "alloc::alloc::Global>, std::hash::random::RandomState>",
     "HashMap<String, Arc<a::Doc>>"},
    {"core::option::Option<fn(&mut (u8, *const u8), &&str) -> &[u8; 4]>",
     "Option<fn(&mut (u8, *const u8), &&str) -> &[u8; 4]>"},
    {"std::sync::lazy_lock::LazyLock<a::Doc, fn() -> a::Doc>", "LazyLock<a::Doc>"},
    {"core::cell::lazy::LazyCell<u8, a::f::{closure_env#0}>",
     "LazyCell<u8, a::f::{closure_env#0}>"},
    {"core::result::Result<(u8,), std::io::error::Error>", "Result<(u8,), std::io::error::Error>"},
};

static const char *const unchanged[] = {"",
                                        "main",
                                        "main._omp_fn.1",
                                        "main.(*Server).Handle",
                                        "(unknown)",
                                        "JS:*render(row) app.js:12",
                                        "cut<short",
                                        "Tag<'<', '>'>",
                                        "array of char *",
                                        "Pair<int, Global>",
                                        "core::net::Socket"};

static void check_text(char *actual, const char *expected)
{
    ck_assert_str_eq(actual, expected);
    free(actual);
}

START_TEST(examples_are_shortened)
{
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        check_text(short_function_name(functions[i].full), functions[i].shorter);
        check_text(bare_function_name(functions[i].full), functions[i].bare);
    }
    for (size_t i = 0; i < COUNT_OF(types); i++)
        check_text(short_type_name(types[i].full), types[i].shorter);
    for (size_t i = 0; i < COUNT_OF(unchanged); i++) {
        check_text(short_function_name(unchanged[i]), unchanged[i]);
        check_text(short_type_name(unchanged[i]), unchanged[i]);
    }
    check_text(bare_function_name("JS:*render(row) app.js:12"), "JS:*render(row) app.js:12");
}

static void check_narrowing(const char *const *stages)
{
    for (const char *const *stage = stages; *stage; stage++) {
        check_text(fit_names(*stages, text_width(*stage)), *stage);
        check_text(fit_names(*stages, text_width(*stage) - 1), stage[1] ?: *stage);
    }
}

START_TEST(arguments_go_first_then_parameters_then_scopes)
{
    check_narrowing((const char *const[]){
        "app::Cache<Map<int, Set<long>>>::put(Key) at c.h:12",
        "app::Cache<Map<int, Set<…>>>::put(Key) at c.h:12",
        "app::Cache<Map<…>>::put(Key) at c.h:12", "app::Cache<…>::put(Key) at c.h:12",
        "app::Cache<…>::put(…) at c.h:12", "app::Cache::put at c.h:12", "…::Cache::put at c.h:12",
        "…::put at c.h:12", NULL});
    check_narrowing((const char *const[]){"<Doc as Run>::run::{closure}", "Doc::run::{closure}",
                                          "…::run::{closure}", NULL});
    check_narrowing((const char *const[]){"Uploads::handle::{lambda#1}::operator()",
                                          "…::handle::{lambda#1}::operator()", NULL});
}

struct spelling {
    char *full, *shorter;
};

/* A random type, as a compiler and as a programmer spell it. Each @ is its one argument. */
static struct spelling invent_type(uint64_t *seed, int depth)
{
    static const char *const forms[][2] = {
        {"int", "int"},
        {"(anonymous namespace)::Key", "Key"},
        {GNU_STRING, "std::string"},
        {"@*", "@*"},
        {"app::Box<@ >", "app::Box<@>"},
        {"std::vector<@, std::allocator<@ > >", "std::vector<@>"},
        {"std::__1::set<@, std::__1::less<@ >, std::__1::allocator<@ > >", "std::set<@>"},
        {"std::map<@, int, std::greater<@ >, std::allocator<std::pair<@ const, int> > >",
         "std::map<@, int, std::greater<@>>"},
        {"std::unique_ptr<@, std::default_delete<@ > >", "std::unique_ptr<@>"},
        {"std::function<void (@)>", "std::function<void(@)>"},
    };
    const char *const *form = forms[unit_random(seed) % (depth ? COUNT_OF(forms) : 3)];
    struct spelling inner = depth ? invent_type(seed, depth - 1) : (struct spelling){0};
    char *arguments[] = {inner.full, inner.shorter}, *results[2];
    for (size_t side = 0; side < 2; side++) {
        ARRAY(char) text = {0};
        for (const char *at = form[side]; *at; at++) {
            const char *argument = *at == '@' ? arguments[side] : NULL;
            array_append(&text, argument ?: at, argument ? strlen(argument) : 1);
        }
        array_push(&text, '\0');
        results[side] = text.items;
        free(arguments[side]);
    }
    return (struct spelling){results[0], results[1]};
}

START_TEST(random_templates_lose_their_defaults_and_keep_their_own_name)
{
    uint64_t seed = 1;
    for (int round = 0; round < 1000; round++) {
        struct spelling type = invent_type(&seed, round % 5);
        AUTO_FREE char *full =
            format_string("%s app::Store<%s >::own_name<int>(%s)", type.full, type.full, type.full);
        AUTO_FREE char *shorter =
            format_string("app::Store<%s>::own_name<int>(%s)", type.shorter, type.shorter);
        check_text(short_function_name(full), shorter);
        size_t columns = text_width("…::own_name") + unit_random(&seed) % 100;
        AUTO_FREE char *fitted = fit_names(shorter, columns);
        ck_assert_msg(text_width(fitted) <= columns && strstr(fitted, "::own_name"), "%s", fitted);
        free(type.full);
        free(type.shorter);
    }
}

/* Whether the text is the original, less some parts, and with ellipses. */
static bool only_leaves_out(const char *text, const char *original)
{
    while (*text && *original) {
        if (starts_with(text, "…"))
            text += strlen("…");
        else
            text += *text == *original++;
    }
    return !*text;
}

START_TEST(any_text_can_be_parsed)
{
    static const char *const pieces[] = {
        "<", ">",  "(",    ")",     "[",        "]",       "{",        "}",        "::", ",",
        " ", "->", "name", "const", "operator", "[abi:x]", "<lambda(", "long int", "as", "std"};
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        char text[200] = "", *end = text;
        for (uint64_t left = unit_random(&seed) % 20; left; left--)
            end = stpcpy(end, pieces[unit_random(&seed) % COUNT_OF(pieces)]);
        AUTO_FREE char *fitted = fit_names(text, unit_random(&seed) % 40);
        if (!only_leaves_out(fitted, text) || text_width(fitted) > text_width(text))
            ck_abort_msg("%s became %s", text, fitted);
        free(short_function_name(text));
        free(short_type_name(text));
    }
}

START_TEST(endless_nesting_overflows_nothing)
{
    ARRAY(char) text = {0};
    for (int i = 0; i < 200000; i++)
        array_append(&text, i < 100000 ? "a<" : "> ", 2);
    array_append(&text, "f()", sizeof "f()");
    check_text(short_function_name(text.items), "f()");
    check_text(fit_names(text.items, 10), "a<…> f()");
    array_free(&text);
}

SUITE(names)
{
    tcase_add_test(tests, examples_are_shortened);
    tcase_add_test(tests, arguments_go_first_then_parameters_then_scopes);
    tcase_add_test(tests, random_templates_lose_their_defaults_and_keep_their_own_name);
    tcase_add_test(tests, any_text_can_be_parsed);
    tcase_add_test(tests, endless_nesting_overflows_nothing);
}
