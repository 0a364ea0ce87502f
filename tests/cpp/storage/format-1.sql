--
-- PostgreSQL database dump
--

-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: opledger; Type: SCHEMA; Schema: -; Owner: -
--

CREATE SCHEMA opledger;


--
-- Name: as_json(text); Type: FUNCTION; Schema: opledger; Owner: -
--

CREATE FUNCTION opledger.as_json(value text) RETURNS jsonb
    LANGUAGE sql IMMUTABLE
    AS $$
  select regexp_replace(value, '(?<!\\)((\\\\)*)\\u0000', '\1\\ufffd', 'g')::jsonb
$$;


--
-- Name: commit(text[], bigint[], text[], text[], text[], bigint[], text[]); Type: FUNCTION; Schema: opledger; Owner: -
--

CREATE FUNCTION opledger.commit(expected_keys text[], expected_versions bigint[], deleted text[], written_keys text[], written_values text[], written_versions bigint[], events text[]) RETURNS SETOF text
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    AS $$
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


SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: records; Type: TABLE; Schema: opledger; Owner: -
--

CREATE TABLE opledger.records (
    key text NOT NULL COLLATE pg_catalog."C",
    value text NOT NULL,
    version bigint NOT NULL
)
WITH (fillfactor='80', autovacuum_vacuum_scale_factor='0.02');


--
-- Name: events; Type: VIEW; Schema: opledger; Owner: -
--

CREATE VIEW opledger.events AS
 SELECT ((('x'::text || lpad(substr(r.key, 2), 16, '0'::text)))::bit(64))::bigint AS "position",
    ((r.j ->> 'at'::text))::timestamp with time zone AS at,
    (r.j ->> 'type'::text) AS type,
    (r.j ->> 'operation_id'::text) AS operation_id,
    (r.j ->> 'tenant'::text) AS tenant,
    (r.j ->> 'tool'::text) AS tool,
    (r.j ->> 'status'::text) AS status,
    (r.j -> 'data'::text) AS data
   FROM ( SELECT records.key,
            opledger.as_json(records.value) AS j
           FROM opledger.records
          WHERE ((records.key >= 'e'::text) AND (records.key < 'f'::text))
         OFFSET 0) r;


--
-- Name: head; Type: TABLE; Schema: opledger; Owner: -
--

CREATE TABLE opledger.head (
    schema_version integer NOT NULL,
    last_event bigint NOT NULL,
    lineage text NOT NULL
);


--
-- Name: operations; Type: VIEW; Schema: opledger; Owner: -
--

CREATE VIEW opledger.operations AS
 SELECT (r.j ->> 'id'::text) AS operation_id,
    (r.j ->> 'tenant'::text) AS tenant,
    (r.j ->> 'tool'::text) AS tool,
    (r.j ->> 'status'::text) AS status,
    to_timestamp(((((r.j ->> 'opened_us'::text))::numeric / '1000000'::numeric))::double precision) AS created_at,
    to_timestamp(((((r.j ->> 'updated_at'::text))::numeric / '1000'::numeric))::double precision) AS updated_at,
    ((r.j ->> 'amount'::text))::numeric AS amount,
    (r.j ->> 'currency'::text) AS currency,
    (r.j ->> 'outcome_id'::text) AS outcome_id,
    (r.j ->> 'resource'::text) AS resource,
    (r.j ->> 'actor'::text) AS actor,
    (r.j ->> 'request'::text) AS request,
    COALESCE(((r.j ->> 'attempts'::text))::bigint, (0)::bigint) AS attempts,
    (r.j -> 'arguments'::text) AS arguments,
    (r.j -> 'result'::text) AS result
   FROM ( SELECT opledger.as_json(records.value) AS j
           FROM opledger.records
          WHERE ((records.key >= 'o'::text) AND (records.key < 'p'::text))
         OFFSET 0) r;


--
-- Data for Name: head; Type: TABLE DATA; Schema: opledger; Owner: -
--

COPY opledger.head (schema_version, last_event, lineage) FROM stdin;
1	37	7723538604634553048:00000001
\.


--
-- Data for Name: records; Type: TABLE DATA; Schema: opledger; Owner: -
--

COPY opledger.records (key, value, version) FROM stdin;
d019cae0b4683op_2j8snxf6f36prfz3554900000bwc1zpekunknown	{"tenant":"default","tool":"looked_up","opened_us":1772446500120000,"doubted_since":1772446500131}	1
d019cae0b46b2op_2a3ymaestkx7yhnz8zdx00000bfp9hr3wpending	{"tenant":"default","tool":"refund","opened_us":1772446500108000}	1
d019cae0b4d57op_9sxw8qj197fefpbn45rk000008sjb3xc4queued	{"tenant":"default","tool":"refund","opened_us":1772446500220000}	1
d019cae0b6cf0op_53mkq4enhsjjs74p1m2m000003yxfmp0zsending	{"tenant":"default","tool":"refund","opened_us":1772446500320000}	1
dffffffffffffop_4pbbh6fj3myrz8eb0xc000000tzchw96eawaiting_approval	{"tenant":"default","tool":"refund","opened_us":1772446500093000}	1
dffffffffffffop_c0172629x7f8a2q2hjft000009jctsghqneeds_review	{"tenant":"default","tool":"refund","opened_us":1772446500096000,"doubted_since":1772446500107}	1
e000000000001	{"at":"2026-03-02T10:15:00.030Z","type":"call","tenant":"default","tool":"refund","operation_id":"op_43hrb0gb1qv5qhg7vk8200000x6nsv65y","opened_us":1772446500030000,"status":"queued","amount":"500","salt":"16e6678d39feef008e61bd8674b6331b","data":{"call_id":"call_1","token":"agent","actor":"u_31","request":"req_1","arguments":{"order":"A1","amount":500,"reason":"damaged"},"resource":"A1"}}	1
e000000000002	{"at":"2026-03-02T10:15:00.030Z","type":"attempt","tenant":"default","tool":"refund","operation_id":"op_43hrb0gb1qv5qhg7vk8200000x6nsv65y","opened_us":1772446500030000,"status":"sending","was":"queued","amount":"500","prev":"742976e273a9cd876edf49886c2fc9fcbe65c833fa9768afbc58c29f3048b0ef","salt":"ca26a1a840991e6538bcfc057e745a63","data":{"attempt":1}}	1
e000000000003	{"at":"2026-03-02T10:15:00.041Z","type":"verdict","tenant":"default","tool":"refund","operation_id":"op_43hrb0gb1qv5qhg7vk8200000x6nsv65y","opened_us":1772446500030000,"status":"succeeded","was":"sending","amount":"500","prev":"242cfa99ea25516bf87fbccb5a440e15fa84f9d10ef765f8649d5c769dbcf4e2","salt":"3ff1722c566a51994ab7a473d29376c1","data":{"verdict":"succeeded","outcome_id":"re_1","result":{"amount":500}}}	1
e000000000004	{"at":"2026-03-02T10:15:00.042Z","type":"call","tenant":"default","tool":"refund","operation_id":"op_ghzs5av0yd2hyfqw76vm0000003krrazb","opened_us":1772446500042000,"status":"queued","amount":"500","digest":"ca4d124edc568b345dffcf703e521f47b331c55843fc6089cd43ebc8d7a5e5e4"}	1
e000000000005	{"at":"2026-03-02T10:15:00.042Z","type":"attempt","tenant":"default","tool":"refund","operation_id":"op_ghzs5av0yd2hyfqw76vm0000003krrazb","opened_us":1772446500042000,"status":"sending","was":"queued","amount":"500","prev":"4789f18e100dfc908684e2be12112f25f3644872253bd22e35ebf85559f7804e","digest":"e91fd02ded28b0187586b911255f14c76e49797f0f3af66d69507d802177597a"}	1
e000000000006	{"at":"2026-03-02T10:15:00.053Z","type":"verdict","tenant":"default","tool":"refund","operation_id":"op_ghzs5av0yd2hyfqw76vm0000003krrazb","opened_us":1772446500042000,"status":"succeeded","was":"sending","amount":"500","prev":"be30db1d78278ddc17e024b39a3ef48a4f89d7b80c1c5713b03165f9d2ecc5bd","digest":"a17bbb28513ca03f35b494e4110c3b4c4c07f3f157d5eb4e217e7a971678e01a"}	1
e000000000007	{"at":"2026-03-02T10:15:00.056Z","type":"admin","salt":"11b1c7962db13031b1dbd9f06d472b18","data":{"action":"erase","operation_id":"op_ghzs5av0yd2hyfqw76vm0000003krrazb","token":"operator"}}	1
e000000000008	{"at":"2026-03-02T10:15:00.057Z","type":"call","tenant":"default","tool":"refund","operation_id":"op_fjjmmrptkd8605qaz8sr00000e2p5sp9j","opened_us":1772446500057000,"status":"queued","amount":"500","salt":"647c72c63386bcb587a9f8b641c7eb81","data":{"token":"agent","arguments":{"order":"undone","amount":500,"reason":"damaged"},"resource":"undone"}}	1
e000000000009	{"at":"2026-03-02T10:15:00.057Z","type":"attempt","tenant":"default","tool":"refund","operation_id":"op_fjjmmrptkd8605qaz8sr00000e2p5sp9j","opened_us":1772446500057000,"status":"sending","was":"queued","amount":"500","prev":"4728a1409f518298bef4e4e9bc9bb8786a0f1c30e4c3ea648baee80f01c2ccf4","salt":"65fb9c2170daa71430bb3e55b6d6c3ee","data":{"attempt":1}}	1
e00000000000a	{"at":"2026-03-02T10:15:00.068Z","type":"verdict","tenant":"default","tool":"refund","operation_id":"op_fjjmmrptkd8605qaz8sr00000e2p5sp9j","opened_us":1772446500057000,"status":"failed","was":"sending","amount":"500","prev":"98d17bb0b3bff673689d486e3ff6ccc54b6c3f5ea8d5047a1b8474e438b42a6c","salt":"e36f837b197075125edfffb0a1180e13","data":{"verdict":"failed","message":"401"}}	1
e00000000000b	{"at":"2026-03-02T10:15:00.069Z","type":"call","tenant":"default","tool":"refund","operation_id":"op_fjjmmrptkd8605qaz8sr00001j7nwp9xw","opened_us":1772446500069000,"status":"queued","amount":"500","salt":"4303ac94ba574d30853e8231c1113570","data":{"token":"agent","arguments":{"order":"undone","amount":500,"reason":"damaged"},"resource":"undone"}}	1
x9nqjvtdgsdrk064c07dc05000000000007	1e88op_fjjmmrptkd8605qaz8sr00001j7nwp9xw7c48op_4pbbh6fj3myrz8eb0xc000000tzchw96e8030op_25fr3bktqe8j827svr8m00000s7h4qfjq8800op_c0172629x7f8a2q2hjft000009jctsghqb6e0op_2a3ymaestkx7yhnz8zdx00000bfp9hr3w	1
e00000000000c	{"at":"2026-03-02T10:15:00.069Z","type":"attempt","tenant":"default","tool":"refund","operation_id":"op_fjjmmrptkd8605qaz8sr00001j7nwp9xw","opened_us":1772446500069000,"status":"sending","was":"queued","amount":"500","prev":"d83a0e1784f9bcc14a46314b933d40529273d01e143fe9445666ab7330a43a41","salt":"04ff591b35f3337d81b650b9a9c4fcfb","data":{"attempt":1}}	1
e00000000000d	{"at":"2026-03-02T10:15:00.080Z","type":"verdict","tenant":"default","tool":"refund","operation_id":"op_fjjmmrptkd8605qaz8sr00001j7nwp9xw","opened_us":1772446500069000,"status":"succeeded","was":"sending","amount":"500","prev":"3d506205e41d1837737c4ba2c51488ed213c24185a10e6177ce0e93db482d389","salt":"9bd408a4cd4ccb6fee2aa42ae3e48e6f","data":{"verdict":"succeeded","outcome_id":"re_3","result":{"amount":500}}}	1
e00000000000e	{"at":"2026-03-02T10:15:00.081Z","type":"call","tenant":"default","tool":"cancel","operation_id":"op_4hmpad5d00a1x47cqnkz00000p6cmhfmj","opened_us":1772446500081000,"status":"queued","amount":"500","salt":"cbb38659152a89fb7e8b2f266dee6a64","data":{"token":"agent","arguments":{"order":"re_3","amount":500,"reason":"damaged"}}}	1
e00000000000f	{"at":"2026-03-02T10:15:00.081Z","type":"attempt","tenant":"default","tool":"cancel","operation_id":"op_4hmpad5d00a1x47cqnkz00000p6cmhfmj","opened_us":1772446500081000,"status":"sending","was":"queued","amount":"500","prev":"8642e2bd2ca57947a8b952be71ff0b646b4e1e695da4b887588c87e3502e7669","salt":"8d0059f3013e6f64ba9526cd35c81361","data":{"attempt":1}}	1
e000000000010	{"at":"2026-03-02T10:15:00.092Z","type":"verdict","tenant":"default","tool":"cancel","operation_id":"op_4hmpad5d00a1x47cqnkz00000p6cmhfmj","opened_us":1772446500081000,"status":"succeeded","was":"sending","amount":"500","prev":"09f1fdf98269d39fa214eef4f92a814105d1cbd69ca8e94ea3508fbc3e7ce165","salt":"2ee96fa903bdc42b0e8555600a77fb17","data":{"verdict":"succeeded","outcome_id":"re_4","result":{"amount":500}}}	1
e000000000011	{"at":"2026-03-02T10:15:00.092Z","type":"decision","tenant":"default","tool":"refund","operation_id":"op_fjjmmrptkd8605qaz8sr00001j7nwp9xw","opened_us":1772446500069000,"status":"reversed","was":"succeeded","amount":"500","prev":"ab7237162b9ac32ef49777af254305fddaec0fd9be4651a2ba6bad311ec35e06","salt":"31208c94a5d755d60322e86a8cc21269","data":{"reason":"It was undone.","undone_by":"op_4hmpad5d00a1x47cqnkz00000p6cmhfmj"}}	1
e000000000012	{"at":"2026-03-02T10:15:00.093Z","type":"call","tenant":"default","tool":"refund","operation_id":"op_4pbbh6fj3myrz8eb0xc000000tzchw96e","opened_us":1772446500093000,"status":"awaiting_approval","amount":"1000","salt":"0027d7cb6662829f2258a8fd88826b5c","data":{"token":"agent","arguments":{"order":"held","amount":1000,"reason":"damaged"},"resource":"held"}}	1
e000000000013	{"at":"2026-03-02T10:15:00.094Z","type":"call","tenant":"default","tool":"refund","operation_id":"op_25fr3bktqe8j827svr8m00000s7h4qfjq","opened_us":1772446500094000,"status":"awaiting_approval","amount":"1000","salt":"e94880da753790cf9390f38634c2a9f5","data":{"token":"agent","arguments":{"order":"denied","amount":1000,"reason":"damaged"},"resource":"denied"}}	1
e000000000014	{"at":"2026-03-02T10:15:00.095Z","type":"ruling","tenant":"default","tool":"refund","operation_id":"op_25fr3bktqe8j827svr8m00000s7h4qfjq","opened_us":1772446500094000,"status":"denied","was":"awaiting_approval","amount":"1000","prev":"41777e1d86986d8e8a19358c1edfe8c0a8ee76e21b993ca33bb0b1313ccd6a79","salt":"063eb9ae59c0844fc3d1a72dcd442de2","data":{"ruling":"denied","token":"operator"}}	1
e000000000015	{"at":"2026-03-02T10:15:00.096Z","type":"call","tenant":"default","tool":"refund","operation_id":"op_c0172629x7f8a2q2hjft000009jctsghq","opened_us":1772446500096000,"status":"queued","amount":"500","salt":"fca536b268f68cbc9086f6c93e34b87e","data":{"token":"agent","arguments":{"order":"review","amount":500,"reason":"damaged"},"resource":"review"}}	1
e000000000016	{"at":"2026-03-02T10:15:00.096Z","type":"attempt","tenant":"default","tool":"refund","operation_id":"op_c0172629x7f8a2q2hjft000009jctsghq","opened_us":1772446500096000,"status":"sending","was":"queued","amount":"500","prev":"f5c134d2ae7312c7da03b21ddef8980ee95644c41dc2a962ca228451a0b015af","salt":"7c4d7ec49ad9f3533efd4e7e39422537","data":{"attempt":1}}	1
e000000000017	{"at":"2026-03-02T10:15:00.107Z","type":"verdict","tenant":"default","tool":"refund","operation_id":"op_c0172629x7f8a2q2hjft000009jctsghq","opened_us":1772446500096000,"status":"unknown","was":"sending","amount":"500","prev":"f3b072c62a8a3f6d7e0f200c60777336a6c221648ff4864ab19f9090aa453abe","salt":"a9342c259ff78d598a8ca5260a7f2fc5","data":{"verdict":"unknown","message":"No reply came."}}	1
e000000000018	{"at":"2026-03-02T10:15:00.107Z","type":"decision","tenant":"default","tool":"refund","operation_id":"op_c0172629x7f8a2q2hjft000009jctsghq","opened_us":1772446500096000,"status":"needs_review","was":"unknown","amount":"500","prev":"79d2429171748381a3149082f48a40a31c9fdbc1d41c390e532af4ec477e08b7","salt":"98d8d13a5e25d1539273bacd647d0f71","data":{"reason":"The tool has no lookup and may not be sent again, so only a person can find out."}}	1
e000000000019	{"at":"2026-03-02T10:15:00.108Z","type":"call","tenant":"default","tool":"refund","operation_id":"op_2a3ymaestkx7yhnz8zdx00000bfp9hr3w","opened_us":1772446500108000,"status":"queued","amount":"500","salt":"75a578b91204ae6da2d2ee362e0d74a1","data":{"token":"agent","arguments":{"order":"pending","amount":500,"reason":"damaged"},"resource":"pending"}}	1
e00000000001a	{"at":"2026-03-02T10:15:00.108Z","type":"attempt","tenant":"default","tool":"refund","operation_id":"op_2a3ymaestkx7yhnz8zdx00000bfp9hr3w","opened_us":1772446500108000,"status":"sending","was":"queued","amount":"500","prev":"db54bfca7ecb99895ceb774beb87c3975b55bb59c24b411d2b2e1ce9d00da174","salt":"c6514ea0fbdfcebee59b73c1b505dfcc","data":{"attempt":1}}	1
e00000000001b	{"at":"2026-03-02T10:15:00.119Z","type":"verdict","tenant":"default","tool":"refund","operation_id":"op_2a3ymaestkx7yhnz8zdx00000bfp9hr3w","opened_us":1772446500108000,"status":"pending","was":"sending","amount":"500","prev":"7e68c30058e1af257173bbea6b46fc0ae30108c1b715cbe3d28fe678455820fd","salt":"5c797497ebec89ea02e9870dfa382a63","data":{"verdict":"pending","outcome_id":"re_6"}}	1
e00000000001c	{"at":"2026-03-02T10:15:00.120Z","type":"call","tenant":"default","tool":"looked_up","operation_id":"op_2j8snxf6f36prfz3554900000bwc1zpek","opened_us":1772446500120000,"status":"queued","amount":"500","salt":"ba8bd65bc0d88cd3c7d7cf8d57bbcdba","data":{"token":"agent","arguments":{"order":"A1","amount":500,"reason":"damaged"}}}	1
e00000000001d	{"at":"2026-03-02T10:15:00.120Z","type":"attempt","tenant":"default","tool":"looked_up","operation_id":"op_2j8snxf6f36prfz3554900000bwc1zpek","opened_us":1772446500120000,"status":"sending","was":"queued","amount":"500","prev":"788d4dc22fcc1beffa2d4e7cfa1c0379d45ad3ea1d02d32fbb62b1e1e0af131c","salt":"45567ce44724343624047f835a666d9f","data":{"attempt":1}}	1
e00000000001e	{"at":"2026-03-02T10:15:00.131Z","type":"verdict","tenant":"default","tool":"looked_up","operation_id":"op_2j8snxf6f36prfz3554900000bwc1zpek","opened_us":1772446500120000,"status":"unknown","was":"sending","amount":"500","prev":"a1d19b18f9c4e6871ab86482360b0e9cc926580f03f8542a8b6b6c8f7c044238","salt":"794d1e5584964a74f77b8fe2203ad132","data":{"verdict":"unknown","message":"No reply came."}}	1
e00000000001f	{"at":"2026-03-02T10:15:00.220Z","type":"call","tenant":"default","tool":"refund","operation_id":"op_9sxw8qj197fefpbn45rk000008sjb3xc4","opened_us":1772446500220000,"status":"queued","amount":"500","salt":"a3a06f626e53c8a0e12ea3db85a9f295","data":{"token":"agent","arguments":{"order":"queued","amount":500,"reason":"damaged"},"resource":"queued"}}	1
e000000000020	{"at":"2026-03-02T10:15:00.220Z","type":"attempt","tenant":"default","tool":"refund","operation_id":"op_9sxw8qj197fefpbn45rk000008sjb3xc4","opened_us":1772446500220000,"status":"sending","was":"queued","amount":"500","prev":"deeaf440487336004c34b14cac5f4d39f088079501890e4d17d0dc407204a58c","salt":"c3dc2b3cf1bb3e620b0e447b3cb3e74c","data":{"attempt":1}}	1
e000000000021	{"at":"2026-03-02T10:15:00.231Z","type":"verdict","tenant":"default","tool":"refund","operation_id":"op_9sxw8qj197fefpbn45rk000008sjb3xc4","opened_us":1772446500220000,"status":"queued","was":"sending","amount":"500","prev":"56b7436b079b7187368157f312e7e3de8a4345b24bb6e87c694c115d67563046","salt":"44b34f04e23c0c5ef4466fa30fca5aea","data":{"verdict":"retry_later","message":"429"}}	1
e000000000022	{"at":"2026-03-02T10:15:00.252Z","type":"poll","tenant":"default","tool":"refund","operation_id":"op_2a3ymaestkx7yhnz8zdx00000bfp9hr3w","opened_us":1772446500108000,"status":"pending","amount":"500","prev":"c77b781d247100435da8c437c0e680b14ee281dec93c0cc3bb3c0ea50d0c57e8","salt":"6905a2946cf3168cb7caeb171501ef5d","data":{"verdict":"pending","outcome_id":"re_6"}}	1
e000000000023	{"at":"2026-03-02T10:15:00.266Z","type":"lookup","tenant":"default","tool":"looked_up","operation_id":"op_2j8snxf6f36prfz3554900000bwc1zpek","opened_us":1772446500120000,"status":"unknown","amount":"500","prev":"b14cb65de3326e4212573640def551136a51c52694f0eaab1d20fb92c36b2a64","salt":"1820b2f2f5c524df19e0a36afb6c15dc","data":{"began_at":"2026-03-02T10:15:00.260Z","found":[],"reason":"Nothing was found, but the request could still have been on its way.","quiet_at":"2026-03-02T10:17:05.131Z"}}	1
e000000000024	{"at":"2026-03-02T10:15:00.320Z","type":"call","tenant":"default","tool":"refund","operation_id":"op_53mkq4enhsjjs74p1m2m000003yxfmp0z","opened_us":1772446500320000,"status":"queued","amount":"500","salt":"5a8302c410a4cf037f35fe60774b1bf0","data":{"token":"agent","arguments":{"order":"cut off","amount":500,"reason":"damaged"},"resource":"cut off"}}	1
e000000000025	{"at":"2026-03-02T10:15:00.320Z","type":"attempt","tenant":"default","tool":"refund","operation_id":"op_53mkq4enhsjjs74p1m2m000003yxfmp0z","opened_us":1772446500320000,"status":"sending","was":"queued","amount":"500","prev":"77324e3f1cb5aa0a63928b5a6475a120b40058dc92642d62d7ff99e34652cc24","salt":"aa47548113db6619aa1485beb4f0c75b","data":{"attempt":1}}	1
ktz9zzh896g1kknd2xhde	43hrb0gb1qv5qhg7vk82	1
l8z7swy9yk0vs57gzc172	{"98469250":[7,4000]}	1
m/ledger	{"format":1,"canonical":1,"id":"2245bd5fbb686f6822eb92502318fa4e","secret":"7382d1e77ae6459a0561d8057935c08e59d47572ecfc6738e94ec2d2b9936849"}	1
m/state	{"restores":0,"guard":false,"restored_at":{"wall":0,"steady":0,"epoch":0},"identities":{"refund":{"version":1,"identity":["/order"],"ignore":[]},"looked_up":{"version":1,"identity":["/order"],"ignore":[]},"cancel":{"version":1,"identity":["/order"],"ignore":[]}},"declarations":0,"fenced_to":""}	1
o25fr3bktqe8j827svr8m	{"id":"op_25fr3bktqe8j827svr8m00000s7h4qfjq","tenant":"default","tool":"refund","status":"denied","opened_us":1772446500094000,"updated_at":1772446500095,"arguments":{"order":"denied","amount":1000,"reason":"damaged"},"opened_by":"agent","resource":"denied","amount":"1000","charges":[{"key":"l8z7swy9yk0vs57gzc172","slot":98469250}],"age":{"least":1,"most":1,"likely":1,"wall":1772446500095,"steady":95,"epoch":1},"outcome_age":1,"chain":"2efb9812cabb7ec477adc0c0ca5a215fcb3228a9445e409ee16c85ceba3154d3"}	1
xd5z81e64248n064c07dc04000000000001	8630op_43hrb0gb1qv5qhg7vk8200000x6nsv65yb510op_ghzs5av0yd2hyfqw76vm0000003krrazb	1
xd5z81e64248n064c07dc04000000000007	efa8op_fjjmmrptkd8605qaz8sr00000e2p5sp9j	1
m/sealed	37:bd0397d6ea668c0ca75ed80f829e7f76f1fc0603f9d14be77b05bc19d6331d32	1277305395382770949
o2a3ymaestkx7yhnz8zdx	{"id":"op_2a3ymaestkx7yhnz8zdx00000bfp9hr3w","tenant":"default","tool":"refund","status":"pending","opened_us":1772446500108000,"updated_at":1772446500119,"arguments":{"order":"pending","amount":500,"reason":"damaged"},"opened_by":"agent","resource":"pending","amount":"500","charges":[{"key":"l8z7swy9yk0vs57gzc172","slot":98469250}],"age":{"least":144,"most":144,"likely":144,"wall":1772446500252,"steady":252,"epoch":1},"next_step":422,"attempts":1,"rounds":2,"frozen":"a06c7da625bd0fa6b84f","outcome_id":"re_6","outcome_age":11,"told":11,"chain":"69d566ed2303037db7b976863cd3c21912ea329061612887dd5de934121d6a96","due":"d019cae0b46b2op_2a3ymaestkx7yhnz8zdx00000bfp9hr3wpending"}	1
o2j8snxf6f36prfz35549	{"id":"op_2j8snxf6f36prfz3554900000bwc1zpek","tenant":"default","tool":"looked_up","status":"unknown","opened_us":1772446500120000,"updated_at":1772446500131,"arguments":{"order":"A1","amount":500,"reason":"damaged"},"opened_by":"agent","amount":"500","age":{"least":146,"most":146,"likely":146,"wall":1772446500266,"steady":266,"epoch":1},"next_step":363,"attempts":1,"rounds":2,"key_first_used":0,"frozen":"a06c7da625bd0fa6b84f","doubt":{"since":11,"ended":11,"looked_at":140,"probes_began":140},"message":"No reply came.","chain":"543401199674ffe26d268db5611ba537ff43284669a8a6e378499321a1fd2acf","due":"d019cae0b4683op_2j8snxf6f36prfz3554900000bwc1zpekunknown"}	1
o43hrb0gb1qv5qhg7vk82	{"id":"op_43hrb0gb1qv5qhg7vk8200000x6nsv65y","tenant":"default","tool":"refund","status":"succeeded","opened_us":1772446500030000,"updated_at":1772446500041,"arguments":{"order":"A1","amount":500,"reason":"damaged"},"actor":"u_31","request":"req_1","opened_by":"agent","resource":"A1","amount":"500","charges":[{"key":"l8z7swy9yk0vs57gzc172","slot":98469250}],"age":{"least":11,"most":11,"likely":11,"wall":1772446500041,"steady":41,"epoch":1},"attempts":1,"frozen":"a06c7da625bd0fa6b84f","outcome_id":"re_1","result":{"amount":500},"outcome_age":11,"told":11,"chain":"eb5c91a4d8cab547041bdafbbc9883abf73618caefda0b45ae793817282e497e"}	1
o4hmpad5d00a1x47cqnkz	{"id":"op_4hmpad5d00a1x47cqnkz00000p6cmhfmj","tenant":"default","tool":"cancel","status":"succeeded","opened_us":1772446500081000,"updated_at":1772446500092,"arguments":{"order":"re_3","amount":500,"reason":"damaged"},"opened_by":"agent","amount":"500","undoes":"uq3qw550x0kpn4ha881n6","age":{"least":11,"most":11,"likely":11,"wall":1772446500092,"steady":92,"epoch":1},"attempts":1,"frozen":"a06c7da625bd0fa6b84f","outcome_id":"re_4","result":{"amount":500},"outcome_age":11,"told":11,"chain":"1ca1841c5c25ea3afa752ad08c655f4253ab3a99447c019a66168c4c791a40de"}	1
o4pbbh6fj3myrz8eb0xc0	{"id":"op_4pbbh6fj3myrz8eb0xc000000tzchw96e","tenant":"default","tool":"refund","status":"awaiting_approval","opened_us":1772446500093000,"updated_at":1772446500093,"arguments":{"order":"held","amount":1000,"reason":"damaged"},"opened_by":"agent","resource":"held","amount":"1000","charges":[{"key":"l8z7swy9yk0vs57gzc172","slot":98469250}],"age":{"wall":1772446500093,"steady":93,"epoch":1},"chain":"d15f76b97c8ac31832de60923e2227e29f8cabf16b6c1b33e68ec2b726c1e813","due":"dffffffffffffop_4pbbh6fj3myrz8eb0xc000000tzchw96eawaiting_approval"}	1
o53mkq4enhsjjs74p1m2m	{"id":"op_53mkq4enhsjjs74p1m2m000003yxfmp0z","tenant":"default","tool":"refund","status":"sending","opened_us":1772446500320000,"updated_at":1772446500320,"arguments":{"order":"cut off","amount":500,"reason":"damaged"},"opened_by":"agent","resource":"cut off","amount":"500","charges":[{"key":"l8z7swy9yk0vs57gzc172","slot":98469250}],"age":{"wall":1772446500320,"steady":320,"epoch":1},"next_step":10000,"attempts":1,"key_first_used":0,"frozen":"a06c7da625bd0fa6b84f","attempt":{"token":197266509347857,"deadline":10000},"chain":"5ef4fb1d3b2167deb7e35ebd70a3d04f763ef04169c3608bfefc787f1349c762","due":"d019cae0b6cf0op_53mkq4enhsjjs74p1m2m000003yxfmp0zsending"}	1
o9sxw8qj197fefpbn45rk	{"id":"op_9sxw8qj197fefpbn45rk000008sjb3xc4","tenant":"default","tool":"refund","status":"queued","opened_us":1772446500220000,"updated_at":1772446500231,"arguments":{"order":"queued","amount":500,"reason":"damaged"},"opened_by":"agent","resource":"queued","amount":"500","charges":[{"key":"l8z7swy9yk0vs57gzc172","slot":98469250}],"age":{"least":11,"most":11,"likely":11,"wall":1772446500231,"steady":231,"epoch":1},"next_step":2011,"send_after":2011,"attempts":1,"rounds":1,"key_first_used":0,"frozen":"a06c7da625bd0fa6b84f","message":"429","chain":"c09a87cd60567a6613088fa0acd6fb9766065c2908244b216f6b01921b2ff752","due":"d019cae0b4d57op_9sxw8qj197fefpbn45rk000008sjb3xc4queued"}	1
oc0172629x7f8a2q2hjft	{"id":"op_c0172629x7f8a2q2hjft000009jctsghq","tenant":"default","tool":"refund","status":"needs_review","opened_us":1772446500096000,"updated_at":1772446500107,"arguments":{"order":"review","amount":500,"reason":"damaged"},"opened_by":"agent","resource":"review","amount":"500","charges":[{"key":"l8z7swy9yk0vs57gzc172","slot":98469250}],"age":{"least":11,"most":11,"likely":11,"wall":1772446500107,"steady":107,"epoch":1},"attempts":1,"key_first_used":0,"frozen":"a06c7da625bd0fa6b84f","doubt":{"since":11,"ended":11,"escalated":true},"message":"No reply came.","chain":"d108e296afc1cf940061b59aaab4cd79e2876d81a5ba7725511fa9525194c312","due":"dffffffffffffop_c0172629x7f8a2q2hjft000009jctsghqneeds_review"}	1
ofjjmmrptkd8605qaz8sr	{"id":"op_fjjmmrptkd8605qaz8sr00001j7nwp9xw","tenant":"default","tool":"refund","status":"reversed","opened_us":1772446500069000,"updated_at":1772446500092,"arguments":{"order":"undone","amount":500,"reason":"damaged"},"opened_by":"agent","resource":"undone","amount":"500","undone_by":"op_4hmpad5d00a1x47cqnkz00000p6cmhfmj","charges":[{"key":"l8z7swy9yk0vs57gzc172","slot":98469250}],"age":{"least":23,"most":23,"likely":23,"wall":1772446500092,"steady":92,"epoch":1},"attempts":1,"frozen":"a06c7da625bd0fa6b84f","outcome_id":"re_3","result":{"amount":500},"outcome_age":23,"told":11,"chain":"093dd40e075b75f3b6a71fbf88ee5b4569e72940cc205bc7ecf0184a4388843f","earlier":"1f"}	1
ofjjmmrptkd8605qaz8sr00000	{"id":"op_fjjmmrptkd8605qaz8sr00000e2p5sp9j","tenant":"default","tool":"refund","status":"failed","opened_us":1772446500057000,"updated_at":1772446500068,"arguments":{"order":"undone","amount":500,"reason":"damaged"},"opened_by":"agent","resource":"undone","amount":"500","charges":[{"key":"l8z7swy9yk0vs57gzc172","slot":98469250}],"age":{"least":12,"most":12,"likely":12,"wall":1772446500069,"steady":69,"epoch":1},"attempts":1,"frozen":"a06c7da625bd0fa6b84f","error_code":"rejected","message":"401","outcome_age":11,"told":11,"chain":"3e436c49c0b1432765aebdd678a46f8bb01c83922441c82127934081a4056425"}	1
oghzs5av0yd2hyfqw76vm	{"id":"op_ghzs5av0yd2hyfqw76vm0000003krrazb","tenant":"default","tool":"refund","status":"succeeded","opened_us":1772446500042000,"updated_at":1772446500053,"term_digests":{"/amount":"7j51e5qmx8h1gt51h07q","/order":"zfc9c7ptxs9prssnpmb4","/reason":"vvck9nx2gp4w694y4kmb"},"erased":true,"opened_by":"agent","amount":"500","charges":[{"key":"l8z7swy9yk0vs57gzc172","slot":98469250}],"age":{"least":12,"most":12,"likely":12,"wall":1772446500054,"steady":54,"epoch":1},"attempts":1,"frozen":"a06c7da625bd0fa6b84f","outcome_id":"re_2","outcome_age":11,"told":11,"chain":"024f0690e64210a93388dac700f0acfa09806f4d1d90b2a7b24e65da5d988e40"}	1
q43hrb0gb1qv5qhg7vk82qh3y351m2rb50rpg1z94	0	1
r7g26ehxtj3pqtb6vaq8m	op_9sxw8qj197fefpbn45rk000008sjb3xc4	1
r8s3mde6kfd8fakrbw71k	op_2a3ymaestkx7yhnz8zdx00000bfp9hr3w	1
rctjfrcq25p0fjnny3mhk	op_43hrb0gb1qv5qhg7vk8200000x6nsv65y	1
rd52cb2471cdnn44ckdnw	op_fjjmmrptkd8605qaz8sr00001j7nwp9xw	1
rds7haq8vabv9rhrbqz20	op_53mkq4enhsjjs74p1m2m000003yxfmp0z	1
rm68wyq28jsj8ybymb9v4	op_c0172629x7f8a2q2hjft000009jctsghq	1
rt47bjea0zfx6bkqva1xy	op_ghzs5av0yd2hyfqw76vm0000003krrazb	1
s000000000006	7e4fa824a5dbfd6e60f3eb3c1c6446833b5ce7e9c574be99fa8a8537a71bfc07df87fc6f91428825a11dee1544f17929b6de5874cf901a012bc8e64615ac7ff0bd4330745b92185d761038634183937635e54a76d4635c77eaee0aa3cd28d602d5b88ee9be94040defaa09c91df9958894590825f5d44cbd73226343213a62e0e44f108bb798f05590017c79ab0a77a105ee4acbd11eb60506fa5af1300aace4abc017c8fed8897bd731c2652526e8d5e8a06f817619f84ece148f33358145e5	1
s00000000001e	e04831d030b3314d640113c712912ea9c586785cffb3ff78412230dbb271d1ec8f5b71d4092312202675d65736048f222ef3d365bddbc88b990cc538f6784fe1460a2bc4d0c444f69419916bba90f73e9c3456d4a52f25293b982fcb60e58725d8e4eae2a7b364bc4db3517b319f755a1229f36c9d3cd24498f8d13b113e55088814976dd6329077b57bc76e3dbb07046d02613d77ff06014c2f053ab92c9b25a200e0c2431a67c577827a5a6e058a206775fd3ad3d2cab1051a10a936ebc7ccdc3d973354805090eb47bbc947b5a2b591333d45dfd7c7235ec66fdf1679a615ebfc5a8aa929e492a857b843f04723e9ddaf82c65b1c84482ae56b61285dcd83ef69743ea3a88f17a6077ccafdc442bb45733a45e969642d6bbfacb67776dcda40ab22a9d0e830c411e0871958bba950b021943c91aa6194181b846f06794a1ee164a73f84944188bb5d6ed59d89fc3d5950e9c6bc46cf3580ba4a5bd4c2254056ed40604870ee580257d40c6f6f3f413922515220bb5237b1d866f474e3e7b54267dcfde666f61264e0950c7dc356767354fa58eb7fed9b5927353867223e330d2a8928848e10566557b07586083860fb1f318074d2aae14f32231391a54d986bafcf30654a207e763dea860cfc208f96b028827d45a6ec8e3ef83771925638efd84648d56fef724deb7579c68bae3b8b8502038220a116e26278e179aa390ac774ecdfd88d7ba885db58779f7c0e91525f311299840407873589979689524c2931f693d51590c45221d623213e5212bd82a331c3075818796fd6f34897f7136c12cb46ce7764f4bb79b2c6606e8ac7738d3676cada99db77874debba235d043f1009b1b9317f3224a29334c99416ea568185231420cfbd8352302c5806b6295e7bb74eb7671d97a0129e4c982d314c1e0a55ce2b52efdc3daf268470f5dcb7fa52bf98e7d24c6e902e92aa45f9478db21d6d60837b943d8ecdbadfa9fc2bb36fd15e00378d22fc09ec031f4e37dc81249e985a558a22aa8bd0d4b847dcfff08a009177882a50a8b808bf81673c2b488a4edc17839bdaa32f74484fcc8d683a	1
ta06c7da625bd0fa6b84f	{"request":"fake","carried":["args","op.key","op.id"]}	1
u8vjq787t5vwssvhva0af	op_2a3ymaestkx7yhnz8zdx00000bfp9hr3w	1
uq3qw550x0kpn4ha881n6	op_fjjmmrptkd8605qaz8sr00001j7nwp9xw	1
usxg5wcgqq1zkt3hsk5rq	op_4hmpad5d00a1x47cqnkz00000p6cmhfmj	1
uvfrdbhwby1tg9jxm0d1a	op_ghzs5av0yd2hyfqw76vm0000003krrazb	1
uymnd3zmzz4vnr7bcfj10	op_43hrb0gb1qv5qhg7vk8200000x6nsv65y	1
x050atb4ypb23064c07dc05000000000007	8800op_c0172629x7f8a2q2hjft000009jctsghq	1
x45f5ykmyevcw064c07dc05000000000007	b6e0op_2a3ymaestkx7yhnz8zdx00000bfp9hr3w	1
x4wg75bdqfpjc064c07dc04000000000001	8630op_43hrb0gb1qv5qhg7vk8200000x6nsv65yb510op_ghzs5av0yd2hyfqw76vm0000003krrazb	1
x4wg75bdqfpjc064c07dc04000000000007	efa8op_fjjmmrptkd8605qaz8sr00000e2p5sp9j	1
x4wg75bdqfpjc064c07dc05000000000007	1e88op_fjjmmrptkd8605qaz8sr00001j7nwp9xw4d68op_4hmpad5d00a1x47cqnkz00000p6cmhfmj7c48op_4pbbh6fj3myrz8eb0xc000000tzchw96e8030op_25fr3bktqe8j827svr8m00000s7h4qfjq8800op_c0172629x7f8a2q2hjft000009jctsghqb6e0op_2a3ymaestkx7yhnz8zdx00000bfp9hr3we5c0op_2j8snxf6f36prfz3554900000bwc1zpek	1
x53qx3k65w1yn064c07dc05000000000007	8030op_25fr3bktqe8j827svr8m00000s7h4qfjq	1
x5j61cwrpragy064c07dc04000000000001	8630op_43hrb0gb1qv5qhg7vk8200000x6nsv65y	1
x6v8bpn9dtwrb064c07dc05000000000007	8030op_25fr3bktqe8j827svr8m00000s7h4qfjq	1
x79hqt594bp56064c07dc05000000000007	e5c0op_2j8snxf6f36prfz3554900000bwc1zpek	1
x9nqjvtdgsdrk064c07dc04000000000001	8630op_43hrb0gb1qv5qhg7vk8200000x6nsv65yb510op_ghzs5av0yd2hyfqw76vm0000003krrazb	1
x9nqjvtdgsdrk064c07dc04000000000007	efa8op_fjjmmrptkd8605qaz8sr00000e2p5sp9j	1
xd5z81e64248n064c07dc05000000000007	1e88op_fjjmmrptkd8605qaz8sr00001j7nwp9xw4d68op_4hmpad5d00a1x47cqnkz00000p6cmhfmj7c48op_4pbbh6fj3myrz8eb0xc000000tzchw96e8030op_25fr3bktqe8j827svr8m00000s7h4qfjq8800op_c0172629x7f8a2q2hjft000009jctsghqb6e0op_2a3ymaestkx7yhnz8zdx00000bfp9hr3we5c0op_2j8snxf6f36prfz3554900000bwc1zpek	1
xdh10qk9y9pdh064c07dc04000000000001	8630op_43hrb0gb1qv5qhg7vk8200000x6nsv65y	1
xdnfzd9xbjwky064c07dc04000000000001	8630op_43hrb0gb1qv5qhg7vk8200000x6nsv65y	1
xeq2a1zt006x2064c07dc04000000000007	efa8op_fjjmmrptkd8605qaz8sr00000e2p5sp9j	1
xfy71cm4n6n13064c07dc05000000000007	7c48op_4pbbh6fj3myrz8eb0xc000000tzchw96e	1
xgyfekk5ch6je064c07dc04000000000001	8630op_43hrb0gb1qv5qhg7vk8200000x6nsv65y	1
xketjqp3gwreb064c07dc04000000000007	efa8op_fjjmmrptkd8605qaz8sr00000e2p5sp9j	1
xketjqp3gwreb064c07dc05000000000007	1e88op_fjjmmrptkd8605qaz8sr00001j7nwp9xw	1
xkp08f3gw40ze064c07dc05000000000007	1e88op_fjjmmrptkd8605qaz8sr00001j7nwp9xw	1
xmrc3bxapfacv064c07dc05000000000007	4d68op_4hmpad5d00a1x47cqnkz00000p6cmhfmj	1
xmsscrky2hssa064c07dc05000000000007	b6e0op_2a3ymaestkx7yhnz8zdx00000bfp9hr3w	1
xnf0t20wy0ce1064c07dc04000000000001	b510op_ghzs5av0yd2hyfqw76vm0000003krrazb	1
xpbjw5r43afm0064c07dc04000000000001	8630op_43hrb0gb1qv5qhg7vk8200000x6nsv65y	1
xv8v3bejpjzav064c07dc05000000000007	4d68op_4hmpad5d00a1x47cqnkz00000p6cmhfmj	1
xzh06eh2847bh064c07dc05000000000007	1e88op_fjjmmrptkd8605qaz8sr00001j7nwp9xw	1
xzj3ah3w91nrv064c07dc04000000000001	8630op_43hrb0gb1qv5qhg7vk8200000x6nsv65yb510op_ghzs5av0yd2hyfqw76vm0000003krrazb	1
xzj3ah3w91nrv064c07dc05000000000007	1e88op_fjjmmrptkd8605qaz8sr00001j7nwp9xw4d68op_4hmpad5d00a1x47cqnkz00000p6cmhfmj	1
xznzf2rhy76hj064c07dc04000000000001	b510op_ghzs5av0yd2hyfqw76vm0000003krrazb	1
y25fr3bktqe8j827svr8m00000000000000007	19 20	1
y2a3ymaestkx7yhnz8zdx00000000000000007	25 26 27	1
y2j8snxf6f36prfz3554900000000000000007	28 29 30	1
y43hrb0gb1qv5qhg7vk8200000000000000001	1 2 3	1
y4hmpad5d00a1x47cqnkz00000000000000007	14 15 16	1
y4pbbh6fj3myrz8eb0xc000000000000000007	18	1
yc0172629x7f8a2q2hjft00000000000000007	21 22 23 24	1
yfjjmmrptkd8605qaz8sr00000000000000007	8 9 10	1
yfjjmmrptkd8605qaz8sr00001000000000007	11 12 13 17	1
yghzs5av0yd2hyfqw76vm00000000000000001	4 5 6	1
z0007833a["default","cancel","","succeeded"]	{"count":1,"replays":0,"amount":"500"}	1
z0007833a["default","looked_up","","unknown"]	{"count":1,"replays":0,"amount":"500"}	1
z0007833a["default","refund","","awaiting_approval"]	{"count":1,"replays":0,"amount":"1000"}	1
z0007833a["default","refund","","denied"]	{"count":1,"replays":0,"amount":"1000"}	1
z0007833a["default","refund","","failed"]	{"count":1,"replays":0,"amount":"500"}	1
z0007833a["default","refund","","needs_review"]	{"count":1,"replays":0,"amount":"500"}	1
z0007833a["default","refund","","pending"]	{"count":1,"replays":0,"amount":"500"}	1
z0007833a["default","refund","","reversed"]	{"count":1,"replays":0,"amount":"500"}	1
z0007833a["default","refund","","succeeded"]	{"count":2,"replays":0,"amount":"1000"}	1
m/clock	{"began":1798276465451,"epoch":1303521578}	7386059570303076145
s000000000025	379cc64f198673ff0243fd9904f3e95431b5af2cf12d5adea1664b824abd356742e79c35681e724c4802ac82717d43b1f573fbacb47adce51887b1bde8487f7819279b8bd40db9850c7816c928df8fc9b6efa8512cc47f9b7d0fd5746b41d90de5e648834820dcabd6141249e2b09896d61c639a7076c7415fcc612972180324ce81bb73fd81ce8c3fe69574346d014b4488b4ade064e9571b77a669b7498dfe4f9a91e3018d8674f20767e80e9e103ba203818e3cfc8be2efac63d705d9958cbd0397d6ea668c0ca75ed80f829e7f76f1fc0603f9d14be77b05bc19d6331d32	4031065335411925987
x45f5ykmyevcw064c07dc0500000000001f	b6e0op_2a3ymaestkx7yhnz8zdx00000bfp9hr3w	-7783232463111553533
x4wg75bdqfpjc064c07dc0700000000001f	6c60op_9sxw8qj197fefpbn45rk000008sjb3xc4	1781071078886803903
x4wg75bdqfpjc064c07dc0800000000001f	f300op_53mkq4enhsjjs74p1m2m000003yxfmp0z	-6599366892265324355
x8sdvy9w0hv0t064c07dc0700000000001f	6c60op_9sxw8qj197fefpbn45rk000008sjb3xc4	1781071078886803903
x9nqjvtdgsdrk064c07dc0700000000001f	6c60op_9sxw8qj197fefpbn45rk000008sjb3xc4	1781071078886803903
x9nqjvtdgsdrk064c07dc0800000000001f	f300op_53mkq4enhsjjs74p1m2m000003yxfmp0z	-6599366892265324355
xd5z81e64248n064c07dc0700000000001f	6c60op_9sxw8qj197fefpbn45rk000008sjb3xc4	1781071078886803903
xd5z81e64248n064c07dc0800000000001f	f300op_53mkq4enhsjjs74p1m2m000003yxfmp0z	-6599366892265324355
xp4vdc1hchmtv064c07dc0800000000001f	f300op_53mkq4enhsjjs74p1m2m000003yxfmp0z	-6599366892265324355
y2a3ymaestkx7yhnz8zdx0000000000000001f	34	1386559427672952145
y2j8snxf6f36prfz355490000000000000001f	35	-2196350179117875967
y53mkq4enhsjjs74p1m2m0000000000000001f	36 37	7273097690259192893
y9sxw8qj197fefpbn45rk0000000000000001f	31 32 33	-4579468210040563533
z0007833a["default","refund","","queued"]	{"count":1,"replays":0,"amount":"500"}	-6395770001538448683
z0007833a["default","refund","","sending"]	{"count":1,"replays":0,"amount":"500"}	-6395770001538448683
\.


--
-- Name: records records_pkey; Type: CONSTRAINT; Schema: opledger; Owner: -
--

ALTER TABLE ONLY opledger.records
    ADD CONSTRAINT records_pkey PRIMARY KEY (key);


--
-- PostgreSQL database dump complete
--
