/* Where the CUDA toolkit's libraries are sought. */
#ifndef KILN_BACKENDS_CUDA_PLACES_H
#define KILN_BACKENDS_CUDA_PLACES_H

/* Lists the `nvidia` folders that pip has filled. CUDA 13 shares one folder there, and CUDA 12 has one for
 * each package. */
#define CUDA_WHEELS "KILN_CUDA_WHEELS"
#define CUDA_IN_WHEEL(package, soname) "$" CUDA_WHEELS ":/" package "/lib/" soname

/* A library's candidates, from its CUDA 12 package and its sonames in CUDA 13 and 12, or the one that it has
 * in both. The variables come first, so that they can choose between toolkits. */
#define CUDA_CANDIDATES(package, newer, older) CUDA_PLACES(CUDA_BOTH_SONAMES, package, newer, older)
#define CUDA_CANDIDATES_OF_ONE_NAME(package, soname) CUDA_PLACES(CUDA_ONE_SONAME, package, soname, soname)
#define CUDA_BOTH_SONAMES(folder, newer, older) folder newer, folder older
#define CUDA_ONE_SONAME(folder, newer, older) folder newer
#define CUDA_PLACES(X, package, newer, older)                                                              \
    (const char *const[]) {                                                                                \
        X("$CUDA_HOME/lib64/", newer, older), X("$CUDA_HOME/lib/", newer, older),                          \
            X("$CUDA_PATH/lib64/", newer, older), X("$CUDA_PATH/lib/", newer, older), X("", newer, older), \
            X("/usr/local/cuda/lib64/", newer, older), CUDA_IN_WHEEL("cu13", newer),                       \
            CUDA_IN_WHEEL(package, older), NULL                                                            \
    }

/* Completes a library's "install ...". */
#define CUDA_PACKAGE(releases, name)            \
    "it from CUDA " releases " (NVIDIA's " name \
    "; in Python, kilnarray[cuda12] or [cuda13]), or set CUDA_HOME"

#endif
