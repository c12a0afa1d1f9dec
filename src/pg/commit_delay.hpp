// The server's commit_delay, which no header declares before PostgreSQL 18.
#pragma once

#include "pg/server.hpp"

extern "C" {
#if PG_VERSION_NUM >= 180000
#include "access/xlog.h"
#else
extern int CommitDelay;
#endif
}
