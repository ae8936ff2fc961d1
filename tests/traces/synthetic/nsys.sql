-- A synthetic export of Nsight Systems, with only the columns that Penrose reads.
CREATE TABLE META_DATA_EXPORT (name TEXT, value TEXT);
INSERT INTO META_DATA_EXPORT VALUES ('EXPORT_SCHEMA_VERSION', '3.16.1');
CREATE TABLE TARGET_INFO_GPU (id INTEGER, name TEXT);
INSERT INTO TARGET_INFO_GPU VALUES (0, 'NVIDIA A100-SXM4-80GB'), (1, 'NVIDIA A100-SXM4-80GB');
CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT);
INSERT INTO StringIds VALUES
  (1, 'ampere_sgemm_128x64_nn'), (2, 'ncclDevKernel_AllGather_RING_LL'), (3, 'cudaLaunchKernel_v7000'),
  (4, 'cudaMemcpyAsync_v3020');

-- Three steps of a millisecond. In each, both GPUs multiply and then gather. Process 1 has thread 1.
CREATE TEMP TABLE steps AS SELECT column1 AS step, 1000000 * (column1 + 1) AS t FROM (VALUES (0), (1), (2));
CREATE TEMP TABLE gpus AS SELECT column1 AS gpu FROM (VALUES (0), (1));

CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (
  start INTEGER, end INTEGER, deviceId INTEGER, globalPid INTEGER, streamId INTEGER, correlationId INTEGER,
  demangledName INTEGER, gridX INTEGER, gridY INTEGER, gridZ INTEGER, blockX INTEGER, blockY INTEGER, blockZ INTEGER,
  registersPerThread INTEGER, staticSharedMemory INTEGER, dynamicSharedMemory INTEGER);
INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL
  SELECT t + 100000, t + 600000 + 1000 * step + 20000 * gpu, gpu, 1 << 24, 7, 10 * step + gpu + 1,
         1, 8, 16, 1, 128, 1, 1, 122, 12544, 0 FROM steps, gpus
  UNION ALL
  SELECT t + 550000, t + 800000, gpu, 1 << 24, 9, 10 * step + gpu + 3, 2, 4, 1, 1, 512, 1, 1, 96, 0, 0 FROM steps, gpus;

CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (
  start INTEGER, end INTEGER, deviceId INTEGER, globalPid INTEGER, streamId INTEGER, correlationId INTEGER,
  bytes INTEGER, copyKind INTEGER, srcKind INTEGER, dstKind INTEGER);
INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY SELECT t + 50000, t + 95000, 0, 1 << 24, 7, 10 * step + 5, 1048576, 1, 1, 2 FROM steps;
INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (1200000, 1210000, 1, 1 << 24, 0, 0, 65536, 11, 4, 4);

CREATE TABLE CUPTI_ACTIVITY_KIND_MEMSET (
  start INTEGER, end INTEGER, deviceId INTEGER, globalPid INTEGER, streamId INTEGER, correlationId INTEGER,
  bytes INTEGER, memKind INTEGER);
INSERT INTO CUPTI_ACTIVITY_KIND_MEMSET VALUES (1090000, 1093000, 1, 1 << 24, 7, 99, 4096, 2);

CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start INTEGER, end INTEGER, globalTid INTEGER, correlationId INTEGER, nameId INTEGER);
INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME
  SELECT t + 30000, t + 40000, (1 << 24) + 1, 10 * step + 5, 4 FROM steps
  UNION ALL
  SELECT t + 40000 + 10000 * column1, t + 46000 + 10000 * column1, (1 << 24) + 1, 10 * step + column1, 3
  FROM steps, (VALUES (1), (2), (3), (4));

CREATE TABLE NVTX_EVENTS (start INTEGER, end INTEGER, globalTid INTEGER, text TEXT);
INSERT INTO NVTX_EVENTS
  SELECT t, t + 1000000, (1 << 24) + 1, 'step ' || step FROM steps
  UNION ALL
  SELECT t + 820000, t + 990000, (1 << 24) + 1, 'write checkpoint' FROM steps;
