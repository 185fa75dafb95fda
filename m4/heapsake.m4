dnl HEAPSAKE_MISSING(WHAT, DEBIAN-PACKAGE)
AC_DEFUN([HEAPSAKE_MISSING],
    [AC_MSG_ERROR([$1 is missing: on Debian or Ubuntu, install $2])])

dnl HEAPSAKE_PACKAGE(VARIABLE-PREFIX, PKG-CONFIG-MODULES, DEBIAN-PACKAGE)
AC_DEFUN([HEAPSAKE_PACKAGE],
    [PKG_CHECK_MODULES([$1], [$2], [], [HEAPSAKE_MISSING([$2], [$3])])])

dnl HEAPSAKE_OPTIONAL(NAME, FEATURE, DEBIAN-PACKAGES, CHECK)
dnl Adds the option --with-NAME and the automake conditional WITH_NAME. CHECK sets heapsake_found
dnl to "no" if something is missing. What is left out is added to heapsake_left_out.
AC_DEFUN([HEAPSAKE_OPTIONAL], [
    AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [leave out $2 (default: build if found)])])
    heapsake_found=yes
    AS_IF([test "$AS_TR_SH([with_$1])" = no || test "$enable_analyzer" = no], [heapsake_found=no], [
        $4
        AS_IF([test "$heapsake_found,$AS_TR_SH([with_$1])" = no,yes], [HEAPSAKE_MISSING([$1], [$3])])])
    AS_IF([test $heapsake_found = no], [AS_VAR_APPEND([heapsake_left_out], ["
  $2: needs $3"])])
    AM_CONDITIONAL(AS_TR_CPP([WITH_$1]), [test $heapsake_found = yes])])

dnl HEAPSAKE_LIBRARY(VARIABLE-PREFIX, PKG-CONFIG-MODULES): a CHECK for HEAPSAKE_OPTIONAL.
AC_DEFUN([HEAPSAKE_LIBRARY], [PKG_CHECK_MODULES([$1], [$2], [], [heapsake_found=no])])

dnl HEAPSAKE_PROGRAM(VARIABLE, PROGRAM): a CHECK for HEAPSAKE_OPTIONAL.
AC_DEFUN([HEAPSAKE_PROGRAM], [
    AC_PATH_PROG([$1], [$2])
    AS_IF([test -z "$$1"], [heapsake_found=no])])

dnl HEAPSAKE_ALLOCATOR(NAME): a CHECK for HEAPSAKE_OPTIONAL.
dnl Defines NAME_LIBRARY as the file that `record --allocator NAME` preloads. That is the one which
dnl the loader picks for a program linked with -lNAME, so no development symlink is needed later.
AC_DEFUN([HEAPSAKE_ALLOCATOR], [
    AC_MSG_CHECKING([for $1])
    heapsake_libs=$LIBS
    LIBS="-Wl,--no-as-needed -l$1"
    AC_LINK_IFELSE([AC_LANG_PROGRAM()],
        [heapsake_library=`ldd ./conftest$EXEEXT | sed -n 's|.*lib$1.* => \(/.*\) (0x.*|\1|p'`],
        [heapsake_library=])
    LIBS=$heapsake_libs
    AC_MSG_RESULT([${heapsake_library:-no}])
    AS_IF([test -n "$heapsake_library"],
        [AC_DEFINE_UNQUOTED(AS_TR_CPP([$1_LIBRARY]), ["$heapsake_library"], [Where $1 is.])],
        [heapsake_found=no])])
