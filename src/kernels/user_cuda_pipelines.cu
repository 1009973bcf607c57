/* Pipelines on CUDA from sm_80 on. A turn's loads are a function, which is called as many turns ahead as there are
 * stages. */

/* A place in the ring of stages, and the parity of the times that it has been gone round. */
template <int STAGES> struct kn_cursor {
    uint32_t stage = 0, parity = 0;
    KN_METHOD void advance() {
        if (++stage == STAGES) stage = 0, parity ^= 1;
    }
};

#if KN_HAS_WARP_GROUPS
KN_INLINE void kn_arrive(uint32_t barrier) { asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory"); }

KN_INLINE void kn_await_phase(uint32_t barrier, uint32_t parity) {
    asm volatile("{ .reg .pred has_ended;\n again: mbarrier.try_wait.parity.shared::cta.b64 has_ended, [%0], %1;\n @!has_ended bra again; }"
                 ::"r"(barrier), "r"(parity) : "memory");
}

/* Each stage has a barrier that tells when it is full, and one that tells when every warp is done with it. Warps
 * wait for nothing else, so one warp group multiplies while another does its other work. The first thread of each
 * of the first warps has one tile to copy in bulk. */
template <int STAGES> struct kn_pipeline {
    uint32_t barriers, stage = 0;
    kn_cursor<STAGES> filling, reading;
    bool is_surveying = false, threads_fill = false, threads_have_filled = false;

    KN_METHOD uint32_t full(uint32_t which) const { return barriers + 8 * which; }
    KN_METHOD uint32_t empty(uint32_t which) const { return barriers + 8 * (STAGES + which); }

    /* The shuffle keeps ptxas from working out the address again at each use, which is slow. */
    KN_METHOD explicit kn_pipeline(uint64_t *memory) : barriers(__shfl_sync(~0U, kn_shared_address(memory), 0)) {
        _Pragma("unroll 1") for (int i = KN_THREAD; i < 2 * STAGES; i += KN_THREADS)
            asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(full(i)), "r"(i < STAGES ? (int)KN_MAPS_OF_BLOCK : KN_WARPS) : "memory");
        kn_publish_writes();
        __syncthreads();
    }

    /* Shows each feed its array, and loads nothing. */
    template <class L> KN_METHOD void survey(L &load) {
        is_surveying = true;
        load(0);
        is_surveying = false;
    }

    KN_METHOD void await_room() const { kn_await_phase(empty(filling.stage), filling.parity ^ 1); }

    KN_METHOD bool may_fill() {
        if (is_surveying) return false;
        await_room();
        return threads_fill = true;
    }

    template <class L> KN_METHOD void fill(L &load, int turn) {
        stage = filling.stage, threads_fill = false;
        load(turn);
        if (threads_fill) {
            asm volatile("cp.async.mbarrier.arrive.shared::cta.b64 [%0];" ::"r"(full(stage)) : "memory");
            kn_publish_writes();
            __syncthreads();
            threads_have_filled = true;
        }
        if (KN_THREAD == 0) await_room(); /* a turn may load nothing */
        if (KN_THREAD % 32 == 0 && KN_THREAD < 32 * KN_MAPS_OF_BLOCK) kn_arrive(full(stage));
        __syncwarp();
        filling.advance();
    }

    KN_METHOD void begin_reading(bool) {
        stage = reading.stage;
        kn_await_phase(full(stage), reading.parity);
        if (threads_have_filled) kn_publish_writes();
        __syncwarp();
    }

    KN_METHOD void end_reading() {
        kn_await_products();
        __syncwarp();
        if (KN_THREAD % 32 == 0) kn_arrive(empty(reading.stage));
        reading.advance();
    }
};

/* A turn that reads another array than the first did, or from a corner that the engine cannot take, is left to the
 * threads. Usually the compiler can see that none does. */
template <class P> struct kn_feed {
    P &pipeline;
    const int number;
    const kn_map *const map;
    const void *array = nullptr;
    kn_layout layout = {};
    bool is_mapped = false;

    KN_METHOD kn_feed(P &of, kn_claim &claim) : pipeline(of), number(claim.maps_given++), map(kn_maps[kn_own_set] + number) {}
    KN_METHOD int stage() const { return pipeline.stage; }
    KN_METHOD bool may_fill() { return pipeline.may_fill(); }

    KN_METHOD bool reads(const void *from, kn_layout box) const {
        return from == array && box.rows == layout.rows && box.columns == layout.columns && box.row_stride == layout.row_stride &&
               box.column_stride == layout.column_stride;
    }

    template <class V, class U> KN_METHOD bool copies_in_bulk(V tile, U *from, kn_layout box, int64_t top, int64_t left) {
        if (pipeline.is_surveying) {
            is_mapped = number < KN_MAPS_OF_BLOCK && kn_can_be_mapped<V>(from, box);
            if (is_mapped && !reads(from, box) && KN_THREAD / 32 == number) kn_write_map<V>(number, from, box);
            array = from, layout = box;
            return true;
        }
        const uint64_t reach = 1 << 30;
        const bool suits = reads(from, box) && left % V::PIECE == 0 && (top + reach | left + reach) < 2 * reach;
        if (!is_mapped || !(KN_TRUSTS_LAYOUTS || suits)) return false;
        if (KN_THREAD == 32 * number) {
            pipeline.await_room();
            kn_copy_in_bulk(tile, map, (int)top, (int)left, pipeline.full(pipeline.stage));
        }
        return true;
    }
};

#define KN_OPEN_PIPELINE(name) \
    __shared__ uint64_t kn_barriers_##name[2 * kn_stages_##name]; \
    kn_pipeline<kn_stages_##name> kn_pipeline_##name(kn_barriers_##name);
#define KN_WITH_FEED(tile, pipeline) kn_feed<decltype(kn_pipeline_##pipeline)> kn_feed_##tile(kn_pipeline_##pipeline, kn_maps_claim);
#else
/* The copies of a turn are a group, which each thread awaits before a barrier. */
template <int STAGES> struct kn_pipeline {
    uint32_t stage = 0;
    kn_cursor<STAGES> filling, reading;

    template <class L> KN_METHOD void survey(L &) {}

    template <class L> KN_METHOD void fill(L &load, int turn) {
        stage = filling.stage;
        __syncthreads();
        load(turn);
        asm volatile("cp.async.commit_group;" ::: "memory");
        filling.advance();
    }

    KN_METHOD void begin_reading(bool all_are_filled) {
        stage = reading.stage;
        if (all_are_filled) asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 1) : "memory");
        else asm volatile("cp.async.wait_group 0;" ::: "memory");
        __syncthreads();
    }

    KN_METHOD void end_reading() { reading.advance(); }
};

struct kn_feed : kn_no_feed {
    const uint32_t &current;
    KN_METHOD int stage() const { return current; }
};

#define KN_OPEN_PIPELINE(name) kn_pipeline<kn_stages_##name> kn_pipeline_##name;
#define KN_WITH_FEED(tile, pipeline) const kn_feed kn_feed_##tile{{}, kn_pipeline_##pipeline.stage};
#endif

template <int STAGES, class L> struct kn_turns {
    kn_pipeline<STAGES> &pipeline;
    L load;
    const int count;
    const bool late;
    int turn = -1, filled = 0;

    KN_METHOD kn_turns(kn_pipeline<STAGES> &of, int turns, bool x, L loads) : pipeline(of), load(loads), count(turns), late(x && STAGES > 2) {
        if (count > 0) pipeline.survey(load);
    }

    KN_METHOD bool next() {
        if (!late && turn >= 0) pipeline.end_reading();
        turn++;
        _Pragma("unroll 1") while (filled < count && filled - turn < STAGES - late) pipeline.fill(load, filled++);
        if (late && turn > 0) pipeline.end_reading();
        if (turn < count) pipeline.begin_reading(filled - turn == STAGES);
        return turn < count;
    }

    /* After a break or a return, the loads that ran ahead must still land. */
    KN_METHOD ~kn_turns() {
        if (turn >= count) return;
        pipeline.end_reading();
        _Pragma("unroll 1") while (++turn < filled) pipeline.begin_reading(false), pipeline.end_reading();
    }
};

#define KN_LATE 0
#define KN_STAGES_KEPT(pipeline) kn_stages_##pipeline
#define KN_FOR_STAGES(pipeline, index, count, ...) \
    for (kn_turns kn_loop(kn_pipeline_##pipeline, (int)(count), KN_LATE, [&](const int index) __attribute__((always_inline)) { __VA_ARGS__; }); \
         kn_loop.next();) \
        if (const int index = kn_loop.turn; false) {} else
