/* The allocator functions that can be called without passing the shim's exports: an allocator's own
 * names, and the standard names when a program looks them up in one library, by dlsym or
 * RTLD_DEEPBIND. A library that lacks a name is left alone. extras.c gives each row its hook. */
#pragma once

enum library {
    IN_LIBC,
    IN_ALLOCATOR, /* unless that is libc */
    /* These two are also used by programs whose malloc comes from another library. */
    IN_MIMALLOC,
    IN_TBB,
    LIBRARY_COUNT
};

enum behaviour {
    MAKES, /* returns a new block, or null */
    MAKES_ZEROED,
    MAKES_TEXT,      /* a string, whose size is its length and a NUL */
    MAKES_UNSIZED,   /* a filled block, whose size only the allocator knows */
    MAKES_OR_THROWS, /* as operator new does */
    RESOLVES_PATH,   /* into the buffer that follows its arguments, or else into a new block */
    RESIZES,         /* returns the block, or null if the old one stays */
    RESIZES_FREES,   /* the same, but a failure frees the old one */
    RESIZES_THERE,   /* in place, and returns the block's size now */
    FREES,
    FREES_SIZED, /* trusts the caller's size, which is wrong for a padded block */
    DESTROYS_HEAP,
    LOCKS, /* only takes the allocator's locks, without which other threads cannot stop */
};

/* A row is a library, a name, a behaviour, a letter for each argument, and perhaps a substitute.
 *
 *   b  the block                    n  a count, which multiplies the size
 *   p  points to the block; the     s  the size
 *      function returns 0 or errno  x  the size, which must not be padded
 *   a  an alignment                 t  the size, which must stay within SMALL_BYTES_MAX
 *   m  one that divides the size
 *
 * The substitute of a function that may throw is tried first, since no exception may leave a hook.
 * That of a sized free takes the block and the third argument. */
enum {
    SMALL_BYTES_MAX = 1024
};

/* clang-format off */
#define ALSO_INTERNAL(X, in, name, ...) X(in, name, __VA_ARGS__) X(in, __libc_##name, __VA_ARGS__)
#define MALLOC_FAMILY(X, in) \
    ALSO_INTERNAL(X, in, malloc, MAKES, "s") \
    ALSO_INTERNAL(X, in, calloc, MAKES_ZEROED, "ns") \
    ALSO_INTERNAL(X, in, realloc, RESIZES, "bs") \
    ALSO_INTERNAL(X, in, memalign, MAKES, "-s") \
    ALSO_INTERNAL(X, in, valloc, MAKES, "s") \
    ALSO_INTERNAL(X, in, pvalloc, MAKES, "s") \
    ALSO_INTERNAL(X, in, free, FREES, "b") \
    ALSO_INTERNAL(X, in, cfree, FREES, "b") \
    X(in, aligned_alloc, MAKES, "ms") X(in, posix_memalign, MAKES, "p-s")

/* libc's versions of these call malloc and free, but an allocator's own versions do not. */
#define COMMON_ADDITIONS(X, in) \
    X(in, strdup, MAKES_TEXT, "") X(in, strndup, MAKES_TEXT, "") \
    X(in, reallocarray, RESIZES, "bns") X(in, reallocarr, RESIZES, "pns") \
    X(in, reallocf, RESIZES_FREES, "bs") X(in, vfree, FREES, "b") \
    X(in, __posix_memalign, MAKES, "p-s") X(in, _aligned_malloc, MAKES, "ms") \
    X(in, free_sized, FREES_SIZED, "b", "free") X(in, free_aligned_sized, FREES_SIZED, "b", "free")

#define OPERATORS(X, in, new, delete) \
    X(in, new, MAKES_OR_THROWS, "s") X(in, new##St11align_val_t, MAKES_OR_THROWS, "sa") \
    X(in, new##RKSt9nothrow_t, MAKES, "s") X(in, new##St11align_val_tRKSt9nothrow_t, MAKES, "s") \
    X(in, delete, FREES, "b") X(in, delete##RKSt9nothrow_t, FREES, "b") \
    X(in, delete##St11align_val_t, FREES, "b") \
    X(in, delete##St11align_val_tRKSt9nothrow_t, FREES, "b") \
    X(in, delete##m, FREES_SIZED, "b", "free") \
    X(in, delete##mSt11align_val_t, FREES_SIZED, "b", "free")

#define JEMALLOC(X, in) \
    X(in, mallocx, MAKES, "s") X(in, rallocx, RESIZES, "bs") X(in, xallocx, RESIZES_THERE, "bx") \
    X(in, dallocx, FREES, "b") X(in, sdallocx, FREES_SIZED, "b", "dallocx")

#define IN_ANY_HEAP(X, in, name, behaviour, arguments) \
    X(in, mi_##name, behaviour, arguments) X(in, mi_heap_##name, behaviour, "-" arguments) \
    X(in, mi_theap_##name, behaviour, "-" arguments)
#define ALSO_ALIGNED(X, in, name, ...) \
    IN_ANY_HEAP(X, in, name, __VA_ARGS__) IN_ANY_HEAP(X, in, name##_aligned, __VA_ARGS__) \
    IN_ANY_HEAP(X, in, name##_aligned_at, __VA_ARGS__)
#define MIMALLOC(X, in) \
    ALSO_ALIGNED(X, in, malloc, MAKES, "s") \
    ALSO_ALIGNED(X, in, zalloc, MAKES_ZEROED, "s") \
    ALSO_ALIGNED(X, in, calloc, MAKES_ZEROED, "ns") \
    ALSO_ALIGNED(X, in, realloc, RESIZES, "bs") \
    ALSO_ALIGNED(X, in, rezalloc, RESIZES, "bs") \
    ALSO_ALIGNED(X, in, recalloc, RESIZES, "bns") \
    IN_ANY_HEAP(X, in, malloc_small, MAKES, "t") \
    IN_ANY_HEAP(X, in, zalloc_small, MAKES_ZEROED, "t") \
    IN_ANY_HEAP(X, in, mallocn, MAKES, "ns") \
    IN_ANY_HEAP(X, in, reallocn, RESIZES, "bns") \
    IN_ANY_HEAP(X, in, reallocf, RESIZES_FREES, "bs") \
    IN_ANY_HEAP(X, in, strdup, MAKES_TEXT, "") \
    IN_ANY_HEAP(X, in, strndup, MAKES_TEXT, "") \
    X(in, mi_realpath, RESOLVES_PATH, "-") X(in, mi_heap_realpath, RESOLVES_PATH, "--") \
    X(in, mi_mbsdup, MAKES_TEXT, "") X(in, mi_dupenv_s, MAKES_TEXT, "p") \
    X(in, mi_wcsdup, MAKES_UNSIZED, "") \
    X(in, mi_valloc, MAKES, "s") X(in, mi_pvalloc, MAKES, "s") X(in, mi_memalign, MAKES, "-s") \
    X(in, mi_aligned_alloc, MAKES, "ms") X(in, mi_posix_memalign, MAKES, "p-s") \
    X(in, mi_umalloc, MAKES, "s") X(in, mi_ucalloc, MAKES_ZEROED, "ns") \
    X(in, mi_umalloc_aligned, MAKES, "s") X(in, mi_uzalloc_aligned, MAKES_ZEROED, "s") \
    X(in, mi_umalloc_small, MAKES, "t") X(in, mi_uzalloc_small, MAKES_ZEROED, "t") \
    X(in, mi_urealloc, RESIZES, "bs") X(in, mi_ufree, FREES, "b") \
    X(in, mi_expand, RESIZES, "bx") X(in, mi__expand, RESIZES, "bx") \
    X(in, mi_reallocarray, RESIZES, "bns") X(in, mi_reallocarr, RESIZES, "pns") \
    X(in, mi_aligned_recalloc, RESIZES, "bns") X(in, mi_aligned_offset_recalloc, RESIZES, "bns") \
    X(in, mi_free, FREES, "b") X(in, mi_cfree, FREES, "b") X(in, mi_free_aligned, FREES, "b") \
    X(in, mi_free_size, FREES_SIZED, "b", "free") \
    X(in, mi_free_size_aligned, FREES_SIZED, "b", "free") \
    X(in, mi_free_small, FREES_SIZED, "b", "free") \
    X(in, mi_free_small_nonnull, FREES_SIZED, "b", "free") \
    X(in, mi_free_small_local, FREES_SIZED, "b", "free") \
    X(in, mi_free_small_local_nonnull, FREES_SIZED, "b", "free") \
    X(in, mi_heap_destroy, DESTROYS_HEAP, "") \
    X(in, mi_new, MAKES, "s", "mi_malloc") X(in, mi_new_nothrow, MAKES, "s", "mi_malloc") \
    X(in, mi_new_aligned, MAKES, "s", "mi_malloc_aligned") \
    X(in, mi_new_aligned_nothrow, MAKES, "s", "mi_malloc_aligned") \
    X(in, mi_new_n, MAKES, "ns", "mi_mallocn") \
    X(in, mi_new_realloc, RESIZES, "bs", "mi_realloc") \
    X(in, mi_new_reallocn, RESIZES, "bns", "mi_reallocn") \
    X(in, mi_heap_alloc_new, MAKES, "-s", "mi_heap_malloc") \
    X(in, mi_heap_alloc_new_n, MAKES, "-ns", "mi_heap_mallocn") \
    X(in, mi_theap_alloc_new, MAKES, "-s", "mi_theap_malloc") \
    X(in, mi_theap_alloc_new_nothrow, MAKES, "-s", "mi_theap_malloc") \
    X(in, mi_theap_alloc_new_n, MAKES, "-ns", "mi_theap_calloc")

#define TCMALLOC_OPERATORS(X, in, new, delete) \
    X(in, new, MAKES_OR_THROWS, "s") X(in, new##_aligned, MAKES_OR_THROWS, "sa") \
    X(in, new##_nothrow, MAKES, "s") X(in, new##_aligned_nothrow, MAKES, "s") \
    X(in, delete, FREES, "b") X(in, delete##_nothrow, FREES, "b") \
    X(in, delete##_aligned, FREES, "b") X(in, delete##_aligned_nothrow, FREES, "b") \
    X(in, delete##_sized, FREES_SIZED, "b", "free") \
    X(in, delete##_sized_aligned, FREES_SIZED, "b", "free")
#define TCMALLOC(X, in) \
    X(in, tc_malloc, MAKES, "s") X(in, tc_malloc_skip_new_handler, MAKES, "s") \
    X(in, tc_calloc, MAKES_ZEROED, "ns") X(in, tc_realloc, RESIZES, "bs") \
    X(in, tc_memalign, MAKES, "-s") X(in, tc_posix_memalign, MAKES, "p-s") \
    X(in, tc_valloc, MAKES, "s") X(in, tc_pvalloc, MAKES, "s") \
    X(in, tc_free, FREES, "b") X(in, tc_cfree, FREES, "b") \
    X(in, tc_free_sized, FREES_SIZED, "b", "free") \
    X(in, tc_free_aligned_sized, FREES_SIZED, "b", "free") \
    TCMALLOC_OPERATORS(X, in, tc_new, tc_delete) \
    TCMALLOC_OPERATORS(X, in, tc_newarray, tc_deletearray)

#define TBB(X, in) \
    X(in, scalable_malloc, MAKES, "s") X(in, scalable_calloc, MAKES_ZEROED, "ns") \
    X(in, scalable_realloc, RESIZES, "bs") X(in, scalable_free, FREES, "b") \
    X(in, scalable_aligned_malloc, MAKES, "s") X(in, scalable_aligned_realloc, RESIZES, "bs") \
    X(in, scalable_aligned_free, FREES, "b") X(in, scalable_posix_memalign, MAKES, "p-s")

#define ENTRY_POINTS(X) \
    MALLOC_FAMILY(X, IN_LIBC) \
    X(IN_LIBC, malloc_trim, LOCKS, "") X(IN_LIBC, malloc_stats, LOCKS, "") \
    MALLOC_FAMILY(X, IN_ALLOCATOR) COMMON_ADDITIONS(X, IN_ALLOCATOR) \
    OPERATORS(X, IN_ALLOCATOR, _Znwm, _ZdlPv) OPERATORS(X, IN_ALLOCATOR, _Znam, _ZdaPv) \
    JEMALLOC(X, IN_ALLOCATOR) TCMALLOC(X, IN_ALLOCATOR) MIMALLOC(X, IN_MIMALLOC) TBB(X, IN_TBB)
/* clang-format on */
