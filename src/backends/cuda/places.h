/* Where the CUDA toolkit's libraries are sought. */
#ifndef KILN_BACKENDS_CUDA_PLACES_H
#define KILN_BACKENDS_CUDA_PLACES_H

/* Lists the `nvidia` folders that pip has filled. CUDA 13 shares one folder there, and CUDA 12 has one for
 * each package. */
#define CUDA_WHEELS "KILN_CUDA_WHEELS"
#define CUDA_IN_WHEEL(package, soname) "$" CUDA_WHEELS ":/" package "/lib/" soname

#define CUDA_CHOSEN(soname) \
    "$CUDA_HOME/lib64/" soname, "$CUDA_HOME/lib/" soname, "$CUDA_PATH/lib64/" soname, "$CUDA_PATH/lib/" soname
#define CUDA_ON_SYSTEM(soname) soname, "/usr/local/cuda/lib64/" soname

/* A library's candidates, from its CUDA 12 package and its sonames in CUDA 13 and 12, or the one that it has
 * in both. The first copy of a soname serves all that the process loads later, and other packages of pip's,
 * such as PyTorch, work only with their wheels. So those come before any toolkit, even a newer one, since the
 * two releases share cuSPARSE's soname. */
#define CUDA_CANDIDATES(package, newer, older)                                                            \
    (const char *const[]) {                                                                               \
        LIBRARY_IF_LOADED newer, LIBRARY_IF_LOADED older, CUDA_IN_WHEEL("cu13", newer),                   \
            CUDA_IN_WHEEL(package, older), CUDA_CHOSEN(newer), CUDA_CHOSEN(older), CUDA_ON_SYSTEM(newer), \
            CUDA_ON_SYSTEM(older), NULL                                                                   \
    }
#define CUDA_CANDIDATES_OF_ONE_NAME(package, soname)                                             \
    (const char *const[]) {                                                                      \
        LIBRARY_IF_LOADED soname, CUDA_IN_WHEEL("cu13", soname), CUDA_IN_WHEEL(package, soname), \
            CUDA_CHOSEN(soname), CUDA_ON_SYSTEM(soname), NULL                                    \
    }

/* A library's `companions`, in either layout. */
#define CUDA_COMPANION(package, newer, older) newer, "../../" package "/lib/" older
#define CUDA_LINKER CUDA_COMPANION("nvjitlink", "libnvJitLink.so.13", "libnvJitLink.so.12")

/* Completes a library's "install ...". */
#define CUDA_PACKAGE(releases, name)            \
    "it from CUDA " releases " (NVIDIA's " name \
    "; in Python, kilnarray[cuda12] or [cuda13]), or set CUDA_HOME"

#endif
