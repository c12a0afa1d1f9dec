#pragma once

using TimestampTz = long long;
