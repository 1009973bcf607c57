/* Follows lanes.h, for a row with more lanes than a block has threads. From sm_90 those may be a cluster of blocks,
 * which write to each other's shared memory; or else each thread acts as several. Both fold in the same order. */
#define TEAM (CLUSTER * THREADS)
#define ROW_IN_BLOCK 0
#define LANE ((int)(KN_BLOCK % CLUSTER) * THREADS + THREAD)

#define COMBINE_SLOTS(T, join, x, slot)                                                                   \
    x = slot(THREAD % KN_WARP);                                                                           \
    KN_UNROLL for (int i = KN_WARP; i < FAR_LANES; i += KN_WARP) x = join(x, slot(THREAD % KN_WARP + i)); \
    COMBINE_IN_WARP(T, join, x, KN_WARP)

#if CLUSTER == 1
#define DECLARE_SLOTS(T, name) KN_SHARED T name[FAR_LANES];
#define PLAIN_SLOT(i) slots[i]
#define DEFINE_FOLD_LANES(name, T, join)                                           \
    KN_FUNCTION T name(const T *lanes, T *slots) {                                 \
        T x;                                                                       \
        KN_UNROLL for (int part = 0; part < LANES / THREADS; part++) {             \
            x = lanes[part];                                                       \
            COMBINE_IN_WARP(T, join, x, KN_WARP)                                   \
            if (THREAD % KN_WARP == 0) slots[(part * THREADS + THREAD) / KN_WARP] = x; \
        }                                                                          \
        KN_SYNC();                                                                 \
        COMBINE_SLOTS(T, join, x, PLAIN_SLOT)                                      \
        return KN_WARP_READ(x, 0);                                                 \
    }
#else
#define IN_CLUSTERS __cluster_dims__(CLUSTER, 1, 1)

/* The barrier counts the bytes that arrive, which spares the fence of a barrier among the blocks. */
template <class T> struct mailbox {
    enum { WORDS = (sizeof(T) + 3) / 4 };
    uint64_t barrier;
    uint32_t words[WORDS][FAR_LANES];
};

KN_FUNCTION uint32_t shared_address(const void *own) { return (uint32_t)__cvta_generic_to_shared(own); }

KN_FUNCTION uint32_t address_in_block(const void *own, int block) {
    uint32_t address = shared_address(own);
    asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(block));
    return address;
}

#define DECLARE_SLOTS(T, name)                                                                          \
    KN_SHARED mailbox<T> name;                                                                          \
    if (THREAD == 0)                                                                                    \
        asm volatile("mbarrier.init.shared::cta.b64 [%0], 1; mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" \
                     :: "r"(shared_address(&name.barrier)), "n"((int)sizeof name.words) : "memory");

/* No block may write to another before that has opened its mailboxes. */
#define ANNOUNCE_START() asm volatile("fence.mbarrier_init.release.cluster; barrier.cluster.arrive.relaxed;" ::: "memory")
#define AWAIT_CLUSTER() asm volatile("barrier.cluster.wait;" ::: "memory")

template <class T> KN_FUNCTION void send(T x, mailbox<T> &box, int slot, int block) {
    uint32_t words[mailbox<T>::WORDS] = {0};
    memcpy(words, &x, sizeof x);
    KN_UNROLL for (int i = 0; i < mailbox<T>::WORDS; i++)
        asm volatile("st.async.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], %1, [%2];"
                     :: "r"(address_in_block(&box.words[i][slot], block)), "r"(words[i]), "r"(address_in_block(&box.barrier, block)) : "memory");
}

KN_FUNCTION void await_mail(uint64_t *barrier) {
    asm volatile("{ .reg .pred full; AGAIN: mbarrier.try_wait.parity.shared::cta.b64 full, [%0], 0; @!full bra AGAIN; }"
                 :: "r"(shared_address(barrier)) : "memory");
}

template <class T> KN_FUNCTION T received(const mailbox<T> &box, int slot) {
    uint32_t words[mailbox<T>::WORDS];
    KN_UNROLL for (int i = 0; i < mailbox<T>::WORDS; i++) words[i] = box.words[i][slot];
    T x;
    memcpy(&x, words, sizeof x);
    return x;
}

/* Each warp sends its result to every block, so a block that has all of its mail may end. */
#define MAILED_SLOT(i) received(box, i)
#define DEFINE_FOLD_LANES(name, T, join)                                            \
    KN_FUNCTION T name(T x, mailbox<T> &box) {                                      \
        COMBINE_IN_WARP(T, join, x, KN_WARP)                                        \
        x = KN_WARP_READ(x, 0);                                                     \
        if (THREAD % KN_WARP < CLUSTER) send(x, box, LANE / KN_WARP, THREAD % KN_WARP); \
        await_mail(&box.barrier);                                                   \
        COMBINE_SLOTS(T, join, x, MAILED_SLOT)                                      \
        return KN_WARP_READ(x, 0);                                                  \
    }
#endif
