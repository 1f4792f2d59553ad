// The catalogs of what cannot be created or run here. They are truly empty, and exist because tools read them regardless.
import { catalogTable } from "./define.js";

const EMPTY_CATALOGS: readonly (readonly [oid: number, name: string, columns: string])[] = [
  [
    2602,
    "pg_amop",
    `oid, amopfamily oid, amoplefttype oid, amoprighttype oid, amopstrategy int2,
    amoppurpose char, amopopr oid, amopmethod oid, amopsortfamily oid`,
  ],
  [
    2603,
    "pg_amproc",
    `oid, amprocfamily oid, amproclefttype oid, amprocrighttype oid, amprocnum
    int2, amproc regproc`,
  ],
  [
    2607,
    "pg_conversion",
    `oid, conname, connamespace oid, conowner oid, conforencoding int4,
    contoencoding int4, conproc regproc, condefault bool`,
  ],
  [
    3466,
    "pg_event_trigger",
    `oid, evtname, evtevent, evtowner oid, evtfoid oid, evtenabled char,
    evttags _text`,
  ],
  [
    3394,
    "pg_init_privs",
    `objoid oid, classoid oid, objsubid int4, privtype char, initprivs
    _aclitem`,
  ],
  [2613, "pg_largeobject", `loid oid, pageno int4, data bytea`],
  [2995, "pg_largeobject_metadata", `oid, lomowner oid, lomacl _aclitem`],
  [2753, "pg_opfamily", `oid, opfmethod oid, opfname, opfnamespace oid, opfowner oid`],
  [6243, "pg_parameter_acl", `oid, parname text, paracl _aclitem`],
  [12090, "pg_prepared_xacts", `transaction xid, gid text, prepared timestamptz, owner, database`],
  [
    6104,
    "pg_publication",
    `oid, pubname, pubowner oid, puballtables bool, pubinsert bool, pubupdate
    bool, pubdelete bool, pubtruncate bool, pubviaroot bool, pubgencols char`,
  ],
  [6237, "pg_publication_namespace", `oid, pnpubid oid, pnnspid oid`],
  [
    6106,
    "pg_publication_rel",
    `oid, prpubid oid, prrelid oid, prqual pg_node_tree, prattrs
    int2vector`,
  ],
  [12091, "pg_publication_tables", `pubname, schemaname, tablename, attnames _name, rowfilter text`],
  [
    12092,
    "pg_replication_slots",
    `slot_name, plugin, slot_type text, datoid oid, database, temporary bool, active bool, active_pid int4,
    xmin xid, catalog_xmin xid, restart_lsn text, confirmed_flush_lsn text, wal_status text,
    safe_wal_size int8, two_phase bool, two_phase_at text, inactive_since timestamptz, conflicting bool,
    invalidation_reason text, failover bool, synced bool`,
  ],
  [
    12093,
    "pg_stat_replication",
    `pid int4, usesysid oid, usename, application_name text, client_addr inet, client_hostname text,
    client_port int4, backend_start timestamptz, backend_xmin xid, state text, sent_lsn text,
    write_lsn text, flush_lsn text, replay_lsn text, write_lag interval, flush_lag interval,
    replay_lag interval, sync_priority int4, sync_state text, reply_time timestamptz`,
  ],
  [12094, "pg_user_mappings", `umid oid, srvid oid, srvname, umuser oid, usename, umoptions _text`],
  [12023, "pg_rules", `schemaname, tablename, rulename, definition text`],
  [3596, "pg_seclabel", `objoid oid, classoid oid, objsubid int4, provider text, label text`],
  [
    12099,
    "pg_seclabels",
    `objoid oid, classoid oid, objsubid int4, objtype text, objnamespace oid,
    objname text, provider text, label text`,
  ],
  [
    1214,
    "pg_shdepend",
    `dbid oid, classid oid, objid oid, objsubid int4, refclassid oid, refobjid
    oid, deptype char`,
  ],
  [3592, "pg_shseclabel", `objoid oid, classoid oid, provider text, label text`],
  [
    3381,
    "pg_statistic_ext",
    `oid, stxrelid oid, stxname, stxnamespace oid, stxowner oid, stxkeys
    int2vector, stxstattarget int2, stxkind _char, stxexprs pg_node_tree`,
  ],
  [
    6100,
    "pg_subscription",
    `oid, subdbid oid, subskiplsn text, subname, subowner oid, subenabled
    bool, subbinary bool, substream char, subtwophasestate char, subdisableonerr bool,
    subpasswordrequired bool, subrunasowner bool, subfailover bool, subconninfo text, subslotname,
    subsynccommit text, subpublications _text, suborigin text`,
  ],
  [6102, "pg_subscription_rel", `srsubid oid, srrelid oid, srsubstate char, srsublsn text`],
  [3576, "pg_transform", `oid, trftype oid, trflang oid, trffromsql regproc, trftosql regproc`],
  [3603, "pg_ts_config_map", `mapcfg oid, maptokentype int4, mapseqno int4, mapdict oid`],
  [
    3600,
    "pg_ts_dict",
    `oid, dictname, dictnamespace oid, dictowner oid, dicttemplate oid,
    dictinitoption text`,
  ],
  [
    3601,
    "pg_ts_parser",
    `oid, prsname, prsnamespace oid, prsstart regproc, prstoken regproc, prsend
    regproc, prsheadline regproc, prslextype regproc`,
  ],
  [3764, "pg_ts_template", `oid, tmplname, tmplnamespace oid, tmplinit regproc, tmpllexize regproc`],
  [1418, "pg_user_mapping", `oid, umuser oid, umserver oid, umoptions _text`],
  [6000, "pg_replication_origin", `roident oid, roname text`],
  [
    3429,
    "pg_statistic_ext_data",
    `stxoid oid, stxdinherit bool, stxdndistinct text, stxddependencies text, stxdmcv text, stxdexpr _text`,
  ],
  [12200, "pg_replication_origin_status", `local_id oid, external_id text, remote_lsn text, local_lsn text`],
  [
    12201,
    "pg_stat_replication_slots",
    `slot_name text, spill_txns int8, spill_count int8, spill_bytes int8, stream_txns int8,
    stream_count int8, stream_bytes int8, total_txns int8, total_bytes int8, stats_reset timestamptz`,
  ],
  [
    12202,
    "pg_stat_subscription",
    `subid oid, subname, worker_type text, pid int4, leader_pid int4, relid oid, received_lsn text,
    last_msg_send_time timestamptz, last_msg_receipt_time timestamptz, latest_end_lsn text,
    latest_end_time timestamptz`,
  ],
  [
    12203,
    "pg_stat_subscription_stats",
    `subid oid, subname, apply_error_count int8, sync_error_count int8, confl_insert_exists int8,
    confl_update_origin_differs int8, confl_update_exists int8, confl_update_missing int8,
    confl_delete_origin_differs int8, confl_delete_missing int8, confl_multiple_unique_conflicts int8,
    stats_reset timestamptz`,
  ],
  [
    12204,
    "pg_stat_wal_receiver",
    `pid int4, status text, receive_start_lsn text, receive_start_tli int4, written_lsn text,
    flushed_lsn text, received_tli int4, last_msg_send_time timestamptz, last_msg_receipt_time timestamptz,
    latest_end_lsn text, latest_end_time timestamptz, slot_name text, sender_host text, sender_port int4,
    conninfo text`,
  ],
  [
    12205,
    "pg_stat_progress_vacuum",
    `pid int4, datid oid, datname, relid oid, phase text, heap_blks_total int8, heap_blks_scanned int8,
    heap_blks_vacuumed int8, index_vacuum_count int8, max_dead_tuple_bytes int8, dead_tuple_bytes int8,
    num_dead_item_ids int8, indexes_total int8, indexes_processed int8, delay_time float8`,
  ],
  [
    12206,
    "pg_stat_progress_analyze",
    `pid int4, datid oid, datname, relid oid, phase text, sample_blks_total int8, sample_blks_scanned int8,
    ext_stats_total int8, ext_stats_computed int8, child_tables_total int8, child_tables_done int8,
    current_child_table_relid oid, delay_time float8`,
  ],
  [
    12207,
    "pg_stat_progress_cluster",
    `pid int4, datid oid, datname, relid oid, command text, phase text, cluster_index_relid oid,
    heap_tuples_scanned int8, heap_tuples_written int8, heap_blks_total int8, heap_blks_scanned int8,
    index_rebuild_count int8`,
  ],
  [
    12208,
    "pg_stat_user_functions",
    `funcid oid, schemaname, funcname, calls int8, total_time float8, self_time float8`,
  ],
  [
    12209,
    "pg_stats_ext",
    `schemaname, tablename, statistics_schemaname, statistics_name, statistics_owner, attnames _name,
    exprs _text, kinds _char, inherited bool, n_distinct text, dependencies text, most_common_vals _text,
    most_common_val_nulls _bool, most_common_freqs _float8, most_common_base_freqs _float8`,
  ],
  [
    12210,
    "pg_stats_ext_exprs",
    `schemaname, tablename, statistics_schemaname, statistics_name, statistics_owner, expr text,
    inherited bool, null_frac float4, avg_width int4, n_distinct float4, most_common_vals _text,
    most_common_freqs _float4, histogram_bounds _text, correlation float4, most_common_elems _text,
    most_common_elem_freqs _float4, elem_count_histogram _float4`,
  ],
];

for (const [oid, name, columns] of EMPTY_CATALOGS) catalogTable(oid, name, columns);
