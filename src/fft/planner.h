/* FFTW's planner is the whole process's, and the program may have told it to plan for several threads. Those
 * would crowd Kiln's own, and a child of fork would wait for them for ever. */
#ifndef KILN_FFT_PLANNER_H
#define KILN_FFT_PLANNER_H

typedef struct planner_setting {
    void *library; /* FFTW's library of threads, if the program has loaded one */
    void (*plan_with_nthreads)(int);
    int threads;
} planner_setting;

/* Plans made between these use one thread. The copy of FFTW is known by its `prefix` and its destroy_plan. */
planner_setting planner_enter(const char *prefix, const void *destroy_plan);
void planner_leave(planner_setting programs);

#endif
