// What the commit part's core patches export.
#pragma once

#include "pg/patch.hpp"

extern "C" {
#include "patched/access/xlogflushgather_api.h"
#include "patched/access/xlogflushqueue_api.h"
#include "patched/access/xlogflushreport_api.h"
#include "patched/access/xloginitahead_api.h"
#include "patched/access/xloginsertlocks_api.h"
#include "patched/access/xloginsertstats_api.h"
#include "patched/access/xlogpagewait_api.h"
#include "patched/access/xlogreusewritten_api.h"
#include "patched/access/xlogwaitearlier_api.h"
}

namespace waltune::commit {

inline constinit auto lock_count_patch =
    WALTUNE_PATCH("0301-commit", xlog_insert_lock_api, XLOG_INSERT_LOCK_API_VERSION);
inline constinit auto lock_stats_patch =
    WALTUNE_PATCH("0302-commit", xlog_insert_stats_api, XLOG_INSERT_STATS_API_VERSION);
inline constinit auto earlier_patch =
    WALTUNE_PATCH("0303-commit", xlog_wait_earlier_api, XLOG_WAIT_EARLIER_API_VERSION);
inline constinit auto together_patch =
    WALTUNE_PATCH("0304-commit", xlog_page_wait_api, XLOG_PAGE_WAIT_API_VERSION);
inline constinit auto ahead_patch =
    WALTUNE_PATCH("0305-commit", xlog_init_ahead_api, XLOG_INIT_AHEAD_API_VERSION);
inline constinit auto report_patch =
    WALTUNE_PATCH("0306-commit", xlog_flush_report_api, XLOG_FLUSH_REPORT_API_VERSION);
inline constinit auto queue_patch =
    WALTUNE_PATCH("0308-commit", xlog_flush_queue_api, XLOG_FLUSH_QUEUE_API_VERSION);
inline constinit auto gather_patch =
    WALTUNE_PATCH("0309-commit", xlog_flush_gather_api, XLOG_FLUSH_GATHER_API_VERSION);
inline constinit auto reuse_patch =
    WALTUNE_PATCH("0310-commit", xlog_reuse_written_api, XLOG_REUSE_WRITTEN_API_VERSION);

} // namespace waltune::commit
