dnl HEAPSAKE_PYTHON_FOLDER: sets pythondir to a folder under the prefix in which PYTHON looks for
dnl modules. If there is none, or no Python, it is the one that Debian has under /usr.
AC_DEFUN([HEAPSAKE_PYTHON_FOLDER], [
    AC_ARG_VAR([pythondir], [the folder to install the Python module in])
    AC_MSG_CHECKING([where the Python module goes])
    AS_IF([test -z "$pythondir"], [
        AS_IF([test "$prefix" = NONE], [heapsake_prefix=$ac_default_prefix], [heapsake_prefix=$prefix])
        heapsake_folder=$("$PYTHON" -c '
import os, site, sys
_, prefix = sys.argv
for folder in *site.getsitepackages(), site.getusersitepackages():
    if os.path.relpath(folder, prefix).startswith(("lib/", "lib64/")):
        print(os.path.relpath(folder, prefix))
        break
' "$heapsake_prefix" 2>&AS_MESSAGE_LOG_FD)
        pythondir='${prefix}'/${heapsake_folder:-lib/python3/dist-packages}])
    AC_MSG_RESULT([$pythondir])])
