#pragma once

#define LWTRANCHE_WAL_INSERT 0
