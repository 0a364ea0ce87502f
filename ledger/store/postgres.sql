-- Run once, under a lock, by the first node that finds no tables. postgres_2.sql follows it.

create table opledger.records (
  key text collate "C" primary key,
  value text not null,
  version bigint not null
) with (fillfactor = 80, autovacuum_vacuum_scale_factor = 0.02);

-- One row. Its lock puts commits in order, so that events get positions with no gaps and no commit can deadlock.
create table opledger.head (
  schema_version integer not null,
  last_event bigint not null,
  lineage text not null
);
insert into opledger.head values (1, 0, '');

-- One statement, so that a node that is paused can never be left holding the lock.
-- It writes nothing, and gives the keys in question, if any expected version is out of date.
create function opledger.commit(
  expected_keys text[], expected_versions bigint[], deleted text[],
  written_keys text[], written_values text[], written_versions bigint[], events text[]
) returns setof text language plpgsql set enable_seqscan = off set jit = off as $$
declare
  last bigint;
begin
  select last_event into last from opledger.head for update;
  return query
    select e.key from unnest(expected_keys, expected_versions) e(key, version)
    where coalesce((select r.version from opledger.records r where r.key = e.key collate "C"), 0) <> e.version;
  if found then
    return;
  end if;
  delete from opledger.records where key = any (deleted);
  insert into opledger.records select * from unnest(written_keys, written_values, written_versions)
    on conflict (key) do update set value = excluded.value, version = excluded.version;
  insert into opledger.records
    select 'e' || lpad(to_hex(last + n), 12, '0'), line, 1 from unnest(events) with ordinality e(line, n);
  update opledger.head set last_event = last + cardinality(events);
end $$;

-- For analysts, like opledger.operations.
create view opledger.events as
  select ('x' || lpad(substr(key, 2), 16, '0'))::bit(64)::bigint as position, (j->>'at')::timestamptz as at,
         j->>'type' as type, j->>'operation_id' as operation_id, j->>'tenant' as tenant, j->>'tool' as tool,
         j->>'status' as status, j->'data' as data
  from (select key, opledger.as_json(value) as j from opledger.records where key >= 'e' and key < 'f' offset 0) r;
