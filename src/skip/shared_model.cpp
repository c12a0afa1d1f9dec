#include "skip/shared_model.hpp"

#include "pg/shmem.hpp"

extern "C" {
#include "storage/lwlock.h"
}

namespace waltune::skip {
namespace {

struct SharedModel {
    SharedModel() {
        const int tranche = LWLockNewTrancheId();
        LWLockRegisterTranche(tranche, "WaltuneSkipModel");
        LWLockInitialize(&lock, tranche);
    }

    LWLock lock{};
    CostModel model;
};

SharedModel* shared = nullptr;

} // namespace

void request_shared_model() { pg::request_shared("pg_waltune skip model", shared); }

CostModel& lock_model() {
    LWLockAcquire(&shared->lock, LW_EXCLUSIVE);
    return shared->model;
}

void unlock_model() { LWLockRelease(&shared->lock); }

const CostModel& copy_model() {
    void* memory = palloc(sizeof(CostModel));
    with_model([memory](const CostModel& model) { new (memory) CostModel(model); });
    return *static_cast<const CostModel*>(memory);
}

} // namespace waltune::skip
