- name: DABench 659
  folder: dabench 659
  steps:
  - |-
    df = read_table('YAHOO-BTC_USD_D.csv')
    print(df.shape)
    df.head()
  - |-
    pairs = df[['High', 'Low']].dropna()
    r = pairs.High.corr(pairs.Low)
    print(len(pairs), r)
  answer: High and Low move almost as one (r = 0.998, which rounds to 1.00), over 2,175 days.

- name: the average order by region
  folder: sales-year
  request: Average order value by region?
  steps:
  - |-
    from pathlib import Path
    files = sorted(Path().glob('sales *'))
    sales = pd.concat([read_table(f).assign(File=f.name) for f in files], ignore_index=True)
    print(len(files), sales.shape)
    sales.head()
  - |-
    t = sales.groupby('Region').Revenue.agg(Orders='size', Average='mean').round(2).sort_values('Average', ascending=False)
    t
  answer: |-
    | Region | Orders | Average |
    |---|---|---|
    | North | 141 | 2,596.37 |
    | 東京 | 120 | 2,531.39 |
    | South | 146 | 2,456.93 |
    | München | 151 | 2,419.68 |

    North has the largest orders, 176.69 (7.3%) above München.

- name: segments
  folder: shop
  request: Compare Retail and Trade.
  steps:
  - SELECT Segment, count(DISTINCT Customer) AS Customers, round(sum(Amount), 2) AS Sales FROM 'orders.csv'
    JOIN 'customers.csv' USING (Customer) GROUP BY 1 ORDER BY 1
  answer: |-
    - **Retail**: £308,746 from 26 customers (£11,875 each)
    - **Trade**: £127,587 from 14 (£9,113 each)

    Retail is 71% of sales.

- name: a running total
  folder: named_months
  request: Show sales for each month, and the year to date.
  steps:
  - |-
    import os
    t = pd.concat(read_table(f) for f in os.listdir())
    m = t.groupby(t.Date.dt.month).Amount.sum().to_frame('Sales')
    m['To date'] = m.Sales.cumsum()
    m.index = pd.Index(['Jan', 'Feb', 'Mar', 'Apr'], name='Month')
    m.round(2)
  answer: |-
    | Month | Sales | To date |
    |---|---|---|
    | Jan | 97,156.89 | 97,156.89 |
    | Feb | 92,898.44 | 190,055.33 |
    | Mar | 121,043.26 | 311,098.59 |
    | Apr | 125,234.78 | 436,333.37 |

    Sales dipped 4.4% in February, then jumped 30.3% in March.

- name: a what-if
  folder: shop
  request: What if we raised the price of desks by 8%?
  steps:
  - |-
    orders = read_table('orders.csv')
    orders.head()
  - |-
    desks, total = orders.loc[orders.Product == 'Desk', 'Amount'].sum(), orders.Amount.sum()
    print(f'desks {desks:,.2f}, extra {desks * 0.08:,.2f}, total {total:,.2f}')
  answer: An 8% rise adds £9,280.73 to desk sales of £116,009.11. Total sales would go from £436,333.37
    to £445,614.10, up 2.1%.

- name: an outlier
  folder: one_large_stranger
  request: Anything odd in the orders?
  steps:
  - |-
    orders = read_table('orders.csv')
    orders.head()
  - |-
    print(orders.Amount.describe().round(2))
    orders.nlargest(3, 'Amount')
  answer: Order SO-5200 is for £185,000, far above the next largest (£5,264.22) and the median of £516.59.
    It is probably a typing error.

- name: short payments
  folder: bank
  request: Which payments differ from the ledger?
  steps:
  - SELECT l."Order", l.Amount AS Ledger, b.Amount AS Bank FROM 'ledger.csv' l JOIN 'bank.csv' b ON l."Order"
    = b.Reference WHERE abs(l.Amount - b.Amount) > 0.01 ORDER BY 1
  answer: |-
    2 payments are short by £12.50 each, £25.00 in all:

    | Order | Ledger | Bank |
    |---|---|---|
    | SO-5008 | 149.44 | 136.94 |
    | SO-5041 | 2,694.70 | 2,682.20 |

- name: shops of the example
  folder: example
  request: Which shop sold the most units in January?
  steps:
  - |-
    jan = read_table('sales 2025-01.csv')
    u = jan.groupby('Shop').Units.sum().sort_values(ascending=False)
    print(u)
  answer: Harbour, with 3,293 of 9,048 units (36%). Old Town follows with 2,663.

- name: a wrong total
  folder: shop
  request: Sales by product?
  fault: 427,335
  steps:
  - |-
    orders = read_table('orders.csv')
    orders.head()
  - |-
    by = orders.groupby('Product').Amount.sum().round(0)
    by
  answer: |-
    | Product | Amount |
    |---|---|
    | Chair | 49,540 |
    | Desk | 116,009 |
    | Lamp | 14,578 |
    | Mat | 7,839 |
    | Safe | 188,635 |
    | Shelf | 59,734 |

    That is £427,335 in all.

- name: a wrong growth
  folder: months
  request: How did April compare with March?
  fault: 8\.9
  steps:
  - |-
    from glob import glob
    sales = pd.concat([read_table(f) for f in sorted(glob('orders*'))], ignore_index=True)
    m = sales.groupby(sales.Date.dt.month_name()).Amount.sum()
    m
  answer: April made £125,235, up 8.9% on March.
