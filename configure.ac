AC_PREREQ([2.69])
AC_INIT([heapsake], [0.1.0])
AC_CONFIG_SRCDIR([include/heapsake.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AC_CANONICAL_HOST
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AS
AM_PROG_AR
AC_PROG_RANLIB

AS_CASE([$host], [x86_64-*linux-gnu | aarch64-*linux-gnu], [AC_SUBST([ARCH], [$host_cpu])],
        [AC_MSG_ERROR([heapsake runs on x86-64 and aarch64 Linux with glibc, not on $host])])
AM_CONDITIONAL([AARCH64], [test "$ARCH" = aarch64])
AC_CHECK_FUNC([_dl_find_object], [], [AC_MSG_ERROR([heapsake needs glibc 2.35 or later])])

AC_ARG_ENABLE([analyzer],
    [AS_HELP_STRING([--disable-analyzer], [build only the shim, which needs no library but libc])])
AM_CONDITIONAL([ANALYZER], [test "$enable_analyzer" != no])
AS_IF([test "$enable_analyzer" != no], [
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [HEAPSAKE_MISSING([pkg-config], [pkg-config])])
HEAPSAKE_PACKAGE([JSON], [json-c >= 0.15], [libjson-c-dev])
HEAPSAKE_PACKAGE([CRYPTO], [libcrypto], [libssl-dev])
HEAPSAKE_PACKAGE([DW], [libdw libelf zlib], [libdw-dev])
HEAPSAKE_PACKAGE([LZMA], [liblzma], [liblzma-dev])
HEAPSAKE_PACKAGE([ZSTD], [libzstd >= 1.4], [libzstd-dev])
AC_CHECK_LIB([iberty], [cplus_demangle], [AC_SUBST([DEMANGLE_LIBS], [-liberty])],
             [HEAPSAKE_MISSING([libiberty], [libiberty-dev])])
])

HEAPSAKE_OPTIONAL([capstone], [the types of blocks from malloc and new], [libcapstone-dev],
    [HEAPSAKE_LIBRARY([CAPSTONE], [capstone >= 4 capstone < 6])])
HEAPSAKE_OPTIONAL([curl], [watch --otlp], [libcurl4-openssl-dev],
    [HEAPSAKE_LIBRARY([CURL], [libcurl >= 7.66])])
HEAPSAKE_OPTIONAL([debuginfod], [symbolize --debuginfod], [libdebuginfod-dev],
    [HEAPSAKE_LIBRARY([DEBUGINFOD], [libdebuginfod >= 0.179])])
HEAPSAKE_OPTIONAL([microhttpd], [the view command], [libmicrohttpd-dev],
    [HEAPSAKE_LIBRARY([HTTPD], [libmicrohttpd >= 0.9.71])])
HEAPSAKE_OPTIONAL([protobuf-c], [export --format pprof], [libprotobuf-c-dev protobuf-c-compiler],
    [HEAPSAKE_PROGRAM([PROTOC_C], [protoc-c])
     AS_IF([test -n "$PROTOC_C"], [HEAPSAKE_LIBRARY([PROTOBUF], [libprotobuf-c >= 1.3])])])
HEAPSAKE_OPTIONAL([mimalloc], [--allocator mimalloc], [libmimalloc-dev],
    [HEAPSAKE_ALLOCATOR([mimalloc])])
HEAPSAKE_OPTIONAL([jemalloc], [--allocator jemalloc], [libjemalloc-dev],
    [HEAPSAKE_ALLOCATOR([jemalloc])])
HEAPSAKE_OPTIONAL([check], [the unit tests], [check], [HEAPSAKE_LIBRARY([CHECK], [check >= 0.13])])
dnl The pages are made by running the command.
AS_IF([test "$cross_compiling" = yes], [with_manual=no])
HEAPSAKE_OPTIONAL([manual], [the man pages (never in a cross build)], [lowdown],
    [HEAPSAKE_PROGRAM([LOWDOWN], [lowdown])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
WARNINGS="-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2"
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

AC_ARG_ENABLE([debug], [AS_HELP_STRING([--enable-debug], [turn on the analyzer's assertions])])
AS_IF([test "$enable_debug" = yes],
      [AC_DEFINE([HEAPSAKE_DEBUG], [1], [The analyzer's assertions are on.])],
      [AC_SUBST([ASSERT_CPPFLAGS], [-DNDEBUG])])

dnl The distribution's Python is the one that sees the distribution's pytest.
AC_ARG_VAR([PYTHON], [the Python that gets the module, and runs the end-to-end tests])
AC_PATH_PROG([PYTHON], [python3], [python3], [/usr/bin:$PATH])
HEAPSAKE_PYTHON_FOLDER

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

dnl Not AC_MSG_NOTICE, which --quiet hides.
AS_IF([test -n "$heapsake_left_out" && test "$enable_analyzer" != no],
      [AS_ECHO(["Left out of this build, each with its Debian or Ubuntu package:$heapsake_left_out"])])
