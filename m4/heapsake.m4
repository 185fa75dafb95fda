dnl HEAPSAKE_MISSING(WHAT, DEBIAN-PACKAGE)
AC_DEFUN([HEAPSAKE_MISSING],
    [AC_MSG_ERROR([$1 is missing: on Debian or Ubuntu, install $2])])

dnl HEAPSAKE_PACKAGE(VARIABLE-PREFIX, PKG-CONFIG-MODULES, DEBIAN-PACKAGE)
AC_DEFUN([HEAPSAKE_PACKAGE],
    [PKG_CHECK_MODULES([$1], [$2], [], [HEAPSAKE_MISSING([$2], [$3])])])

dnl HEAPSAKE_ALLOCATOR(NAME, ACTION-IF-MISSING)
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
        [$2])])
