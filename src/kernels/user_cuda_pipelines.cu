/* Pipelines on CUDA from sm_80 on. A turn's loads are a function, which is called some turns ahead of the body. */

#if KN_HAS_WARP_GROUPS
KN_INLINE bool kn_is_elected() {
    uint32_t is_elected;
    asm volatile("{ .reg .pred p;\n elect.sync _|p, 0xffffffff;\n selp.u32 %0, 1, 0, p; }" : "=r"(is_elected));
    return is_elected;
}

/* Once for the warp. */
KN_INLINE void kn_arrive(uint32_t barrier) {
    asm volatile("{ .reg .pred p;\n elect.sync _|p, 0xffffffff;\n @p mbarrier.arrive.shared::cta.b64 _, [%0]; }" ::"r"(barrier) : "memory");
}

KN_INLINE void kn_await_phase(uint32_t barrier, uint32_t parity) {
    asm volatile("{ .reg .pred has_ended;\n again: mbarrier.try_wait.parity.shared::cta.b64 has_ended, [%0], %1;\n @!has_ended bra again; }"
                 ::"r"(barrier), "r"(parity) : "memory");
}

enum kn_pass { KN_MAPPING, KN_TRYING, KN_LOADING };

/* Each stage has a barrier that tells when it is full, and one that tells when every warp is done with it. Warps
 * wait for nothing else, so one warp group multiplies while another does its other work.
 *
 * Working out a turn's loads takes about as long as its product. So where the bulk copy engine takes them all, one
 * warp does that alone, and the warp groups take turns to lend it. Where threads are known to load, each warp says
 * when its own share is under way. A position goes twice round the stages, and so gives the parity of a barrier's phase. */
template <int STAGES> struct kn_pipeline {
    /* With a stage to spare, the warp that loads need not wait for the other groups to end the last turn. */
    static constexpr int AHEAD = STAGES - (STAGES >= 3), GROUPS = KN_THREADS / 128;
    /* That stage can also be filled while the turn's products still run. */
    static constexpr bool FILLS_MEANWHILE = AHEAD < STAGES && !KN_LOADS_ONLY_BOXES;
    const uint32_t barriers;
    const int warp = kn_settled(KN_THREAD / 32);
    uint32_t stage = 0, position = 0, first_position = 0;
    int next_to_fill = 0, maps_to_share = 0;
    kn_pass pass = KN_LOADING;
    bool is_alone = false, threads_fill = false;

    KN_METHOD uint32_t full(uint32_t which) const { return barriers + 8 * which; }
    KN_METHOD uint32_t empty(uint32_t which) const { return barriers + 8 * (STAGES + which); }
    KN_INLINE uint32_t stage_at(uint32_t position) { return position < STAGES ? position : position - STAGES; }

    KN_METHOD explicit kn_pipeline(uint64_t *memory) : barriers(kn_settled(kn_shared_address(memory))) {
        _Pragma("unroll 1") for (int i = KN_THREAD; i < 2 * STAGES; i += KN_THREADS)
            asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(full(i)), "r"(i < STAGES && KN_LOADS_ONLY_BOXES ? 1 : KN_WARPS) : "memory");
        kn_publish_writes();
        __syncthreads();
    }

    /* Maps the arrays of the first turn, and sees whether those maps would serve the second. */
    template <class L> KN_METHOD void open(L &load, int count) {
        is_alone = KN_LOADS_ONLY_BOXES, maps_to_share = 0;
        pass = KN_MAPPING, load(0);
        pass = KN_TRYING, load(count > 1);
        pass = KN_LOADING, first_position = position;
        if (maps_to_share) kn_share_maps(maps_to_share, warp % 4 == 0);
        next_to_fill = !is_alone ? 0 : warp % 4 ? count : warp / 4;
    }

    KN_METHOD bool issues() const { return is_alone || warp == 0; }

    KN_METHOD bool may_fill() {
        if (pass != KN_LOADING) is_alone = false;
        return threads_fill = pass == KN_LOADING;
    }

    template <class L> KN_METHOD void fill_until(L &load, int end) {
        _Pragma("unroll 1") for (; next_to_fill < end; next_to_fill += is_alone ? GROUPS : 1) {
            const uint32_t filling = (first_position + next_to_fill) % (2 * STAGES);
            stage = stage_at(filling), threads_fill = false;
            kn_await_phase(empty(stage), filling < STAGES);
            load(next_to_fill);
            if (threads_fill) {
                asm volatile("cp.async.mbarrier.arrive.shared::cta.b64 [%0];" ::"r"(full(stage)) : "memory");
                if (KN_LOADS_ONLY_BOXES) kn_publish_writes(), __syncthreads();
                else __syncwarp();
            }
            if (!KN_LOADS_ONLY_BOXES || issues()) kn_arrive(full(stage));
        }
    }

    KN_METHOD void begin_reading(bool) {
        stage = stage_at(position);
        kn_await_phase(full(stage), position >= STAGES);
        if (!is_alone) kn_publish_writes();
    }

    KN_METHOD void end_reading() {
        kn_await_products();
        kn_arrive(empty(FILLS_MEANWHILE ? stage_at(position) : stage));
        position = position + 1 == 2 * STAGES ? 0 : position + 1;
    }
};

/* A load from another array than the first turn's, or from a corner that the engine cannot take, is left to threads.
 * Usually the compiler can see that the array stays the same. */
template <class P> struct kn_feed {
    P &pipeline;
    const uint32_t start;
    const int number;
    const kn_map *const map;
    const void *array = nullptr;
    kn_layout layout = {};
    bool is_mapped = false;

    KN_METHOD kn_feed(P &of, const void *data, kn_claim &claim) : pipeline(of), start(kn_settled(kn_shared_address(data))), number(claim.maps_given++), map(kn_maps[kn_own_set] + number) {}
    KN_METHOD int stage() const { return pipeline.stage; }
    KN_METHOD bool may_fill() { return pipeline.may_fill(); }

    KN_METHOD bool reads(const void *from, kn_layout box) const {
        return from == array && box.rows == layout.rows && box.columns == layout.columns && box.row_stride == layout.row_stride &&
               box.column_stride == layout.column_stride;
    }

    template <class V, class U> KN_METHOD bool copies_in_bulk(V tile, U *from, kn_layout box, int64_t top, int64_t left) {
        /* With trusted layouts it is a constant, which lets the compiler drop the slow ways. */
        if (pipeline.pass == KN_MAPPING || KN_TRUSTS_LAYOUTS) is_mapped = number < KN_MAPS_OF_BLOCK && kn_can_be_mapped<V>(from, box);
        if (pipeline.pass == KN_MAPPING) {
            const bool is_new = is_mapped && !reads(from, box);
            if (is_new && pipeline.warp == number) kn_write_map<V>(number, from, box);
            array = from, layout = box;
            if (is_new) pipeline.maps_to_share = max(pipeline.maps_to_share, number + 1);
        }
        const uint64_t reach = 1 << 30;
        const bool suits = is_mapped && (KN_TRUSTS_LAYOUTS || (reads(from, box) && left % V::PIECE == 0 && (top + reach | left + reach) < 2 * reach));
        if (pipeline.pass != KN_LOADING) return suits;
        if (__builtin_expect(suits, true)) {
            if (pipeline.issues() && kn_is_elected()) kn_copy_in_bulk(tile, map, (int)top, (int)left, pipeline.full(pipeline.stage));
        } else if (pipeline.is_alone) {
            kn_copy_by_warp(tile, from, box, top, left);
        }
        return suits || pipeline.is_alone;
    }
};

#define KN_OPEN_PIPELINE(name) \
    __shared__ uint64_t kn_barriers_##name[2 * kn_stages_##name]; \
    kn_pipeline<kn_stages_##name> kn_pipeline_##name(kn_barriers_##name);
#define KN_WITH_FEED(tile, pipeline) kn_feed<decltype(kn_pipeline_##pipeline)> kn_feed_##tile(kn_pipeline_##pipeline, kn_data_##tile, kn_maps_claim)
#else
/* The copies of a turn are a group, which each thread awaits before a barrier. */
template <int STAGES> struct kn_pipeline {
    static constexpr int AHEAD = STAGES;
    static constexpr bool FILLS_MEANWHILE = false;
    uint32_t stage = 0, next_to_fill = 0, next_to_read = 0;

    template <class L> KN_METHOD void open(L &, int) { next_to_fill = next_to_read = 0; }

    template <class L> KN_METHOD void fill_until(L &load, int end) {
        _Pragma("unroll 1") for (; (int)next_to_fill < end; next_to_fill++) {
            stage = next_to_fill % STAGES;
            __syncthreads();
            load((int)next_to_fill);
            asm volatile("cp.async.commit_group;" ::: "memory");
        }
    }

    KN_METHOD void begin_reading(bool all_are_filled) {
        stage = next_to_read % STAGES;
        if (all_are_filled) asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 1) : "memory");
        else asm volatile("cp.async.wait_group 0;" ::: "memory");
        __syncthreads();
    }

    KN_METHOD void end_reading() { next_to_read++; }
};

struct kn_feed : kn_no_feed {
    const uint32_t &current;
    KN_METHOD int stage() const { return current; }
};

#define KN_OPEN_PIPELINE(name) kn_pipeline<kn_stages_##name> kn_pipeline_##name;
#define KN_WITH_FEED(tile, pipeline) const kn_feed kn_feed_##tile{{kn_shared_address(kn_data_##tile)}, kn_pipeline_##pipeline.stage}
#endif

template <class P, class L> struct kn_turns {
    P &pipeline;
    L load;
    const int count;
    int turn = 0;

    KN_METHOD kn_turns(P &of, int turns, L loads) : pipeline(of), load(loads), count(turns) {
        if (count <= 0) return;
        pipeline.open(load, count);
        if constexpr (P::FILLS_MEANWHILE) pipeline.fill_until(load, end_of_filled());
    }

    KN_METHOD int end_of_filled() const { return (int)min((uint32_t)turn + P::AHEAD, (uint32_t)count); }

    KN_METHOD bool begin() {
        if (turn >= count) return false;
        if constexpr (!P::FILLS_MEANWHILE) pipeline.fill_until(load, end_of_filled());
        pipeline.begin_reading(count - turn >= P::AHEAD);
        return true;
    }

    KN_METHOD void end() {
        turn++;
        if constexpr (P::FILLS_MEANWHILE) pipeline.fill_until(load, end_of_filled());
        pipeline.end_reading();
    }

    /* After a break or a return, the loads that ran ahead must still land. */
    KN_METHOD ~kn_turns() {
        if (turn >= count) return;
        const int filled = end_of_filled();
        _Pragma("unroll 1") for (pipeline.end_reading(); ++turn < filled; pipeline.end_reading()) pipeline.begin_reading(false);
    }
};

#define KN_STAGES_KEPT(pipeline) kn_stages_##pipeline
#define KN_FOR_STAGES(pipeline, index, count, ...) \
    for (kn_turns kn_loop(kn_pipeline_##pipeline, (int)(count), [&](const int index) __attribute__((always_inline)) { __VA_ARGS__; }); \
         kn_loop.begin(); kn_loop.end()) \
        if (const int index = kn_loop.turn; false) {} else
